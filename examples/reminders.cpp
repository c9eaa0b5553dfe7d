// Durable scheduling inside a program. While it runs, add a reminder with any SQLite client:
//   INSERT INTO tasks (run_at, handler, input) VALUES (datetime('now', '+5 seconds'), 'remind', 'Stretch');

#include <iostream>

#include <tickd/storage/durable_scheduler.hpp>

int main(int argc, char** argv) try {
  tickd::DurableScheduler scheduler(argc > 1 ? argv[1] : "reminders/tasks.db");
  scheduler.on("remind", [](const tickd::Call& call) {
    std::cout << "Reminder: " << call.input << '\n' << std::flush;
  });
  scheduler.put("water", {{"interval", "1s"}, {"handler", "remind"}, {"input", "Drink some water"}});
  scheduler.start();
  std::cout << "Press Enter to stop.\n" << std::flush;
  std::cin.get();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
