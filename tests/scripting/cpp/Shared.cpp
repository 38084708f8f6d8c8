#include "shared.h"

int starts = 0;
const char* word() { return "old"; }
