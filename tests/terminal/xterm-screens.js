// Says what xterm.js shows. A request is a line of columns, rows and pieces of output in hex, with spaces between.
// The answer has the screen after each piece, in the form of describe.cc and ended by a NUL.

import { createInterface } from 'node:readline';
import unicode from '@xterm/addon-unicode11';
import headless from '@xterm/headless';

// In the order of a Pen's bits.
const attributes = [
  'isBold', 'isDim', 'isItalic', 'isBlink', 'isInverse', 'isInvisible', 'isStrikethrough', 'isOverline',
];
const plain = '{0 0 0}';

function color(mode, value) {
  return mode === 0 ? 0 : mode | value;
}

function style(cell) {
  const underline = cell.isUnderline() ? cell.getUnderlineStyle() : 0;
  const bits = attributes.reduce((sum, name, bit) => (cell[name]() ? sum | (1 << bit) : sum), underline << 8);
  const foreground = color(cell.getFgColorMode(), cell.getFgColor());
  const background = color(cell.getBgColorMode(), cell.getBgColor());
  return `{${foreground.toString(16)} ${background.toString(16)} ${bits.toString(16)}}`;
}

function describeRow(line, cols, cell) {
  let text = '';
  let current = plain;
  for (let col = 0; col < cols; col += Math.max(cell.getWidth(), 1)) {
    line.getCell(col, cell);
    const next = cell.isAttributeDefault() ? plain : style(cell);
    if (next !== current) text += current = next;
    text += cell.getChars() || ' ';
  }
  return `${text}|\n`;
}

function describe({ buffer: { active }, modes, cols, rows }) {
  let text = `${active.type} screen, cursor ${active.cursorY} ${active.cursorX}, modes `;
  text += [
    modes.applicationCursorKeysMode, modes.applicationKeypadMode, modes.bracketedPasteMode, modes.insertMode,
    modes.originMode, modes.sendFocusMode, modes.wraparoundMode, modes.mouseTrackingMode !== 'none',
  ].map(Number).join('');
  text += '\n';
  const cell = active.getNullCell();
  for (let row = 0; row < rows; ++row) text += describeRow(active.getLine(active.baseY + row), cols, cell);
  return text;
}

for await (const request of createInterface({ input: process.stdin })) {
  const [cols, rows, ...pieces] = request.split(' ');
  const terminal = new headless.Terminal({ cols: Number(cols), rows: Number(rows), allowProposedApi: true });
  terminal.loadAddon(new unicode.Unicode11Addon());
  terminal.unicode.activeVersion = '11';
  const screens = pieces.map((hex) => new Promise((resolve) => {
    terminal.write(Buffer.from(hex, 'hex'), () => resolve(`${describe(terminal)}\0`));
  }));
  process.stdout.write((await Promise.all(screens)).join(''));
  terminal.dispose();
}
