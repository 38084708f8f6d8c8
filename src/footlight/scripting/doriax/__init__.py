"""One description of the API by Doriax's names, from which Lua and C++ both get theirs."""
