// Takes the place of postgres/ in a build without libpq.

#include "postgres/postgres.hpp"

namespace tickd {
namespace {

[[noreturn]] void refuse() {
  throw Error(
      "db: this tickd was built without PostgreSQL; give the path of a SQLite file, or build it again with "
      "libpq-dev");
}

}  // namespace

std::string postgres::without_secrets(const std::string& /*url*/) { refuse(); }
void postgres::migrate(const std::string& /*url*/) { refuse(); }
void postgres::check_usable(const std::string& /*url*/) { refuse(); }
std::unique_ptr<Database> postgres::inspect(const std::string& /*url*/) { refuse(); }
std::unique_ptr<NodeStore> NodeStore::join(const std::string& /*url*/, const NodeOptions& /*options*/) {
  refuse();
}
Moved move_to_postgres(const std::string& /*task_file*/, const std::string& /*url*/) { refuse(); }

}  // namespace tickd
