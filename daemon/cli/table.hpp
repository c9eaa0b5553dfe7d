#pragma once

#include <string>
#include <vector>

namespace tickd {

/// Prints rows to standard output in aligned columns. The first row is the header.
void print_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace tickd
