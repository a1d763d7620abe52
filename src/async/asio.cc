// Asio's own code, compiled once rather than in every file.
#include <boost/asio/impl/src.hpp>
