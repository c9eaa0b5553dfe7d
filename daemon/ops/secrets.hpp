#pragma once

#include "tickd/engine/columns.hpp"

namespace tickd {

/// A column's value with `***` for what looks secret: a URL's password and tokens, a header's own text, and
/// variables with names such as PGPASSWORD.
std::string masked(Column column, std::string_view value);

}  // namespace tickd
