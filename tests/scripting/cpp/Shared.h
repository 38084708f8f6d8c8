#pragma once

extern int starts;
const char* word();
