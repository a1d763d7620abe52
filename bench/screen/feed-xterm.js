// Feeds a file to xterm.js for each line on stdin, and answers with a line when all of it has been drawn.
// Usage: feed-xterm.js FILE COLS ROWS SCROLLBACK PIECE_SIZE

import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import headless from '@xterm/headless';

const bytes = readFileSync(process.argv[2]);
const [cols, rows, scrollback, pieceSize] = process.argv.slice(3).map(Number);
const terminal = new headless.Terminal({ cols, rows, scrollback });

createInterface({ input: process.stdin }).on('line', () => {
  for (let at = 0; at < bytes.length; at += pieceSize) terminal.write(bytes.subarray(at, at + pieceSize));
  terminal.write('', () => process.stdout.write('\n'));
});
