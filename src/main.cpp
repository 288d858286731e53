#include "cli/command_line.h"

int main(int count, char** arguments) { return allot::run_command_line({arguments + 1, arguments + count}); }
