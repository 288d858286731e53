// What starting processes costs with no scheduler at all.
// usage: spawn_loop THREADS COUNT PROGRAM [ARGUMENT...]    prints the seconds that all took
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

int main(int count, char** arguments) {
  if (count < 4) return 2;
  std::atomic<long> left = std::stol(arguments[2]);
  std::atomic<bool> failed = false;
  const auto work = [&] {
    while (left-- > 0 && !failed) {
      pid_t pid = 0;
      int status = 0;
      if (posix_spawnp(&pid, arguments[3], nullptr, nullptr, arguments + 3, environ) != 0 ||
          waitpid(pid, &status, 0) != pid || status != 0)
        failed = true;
    }
  };
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::jthread> threads(std::stoul(arguments[1]));
  for (std::jthread& thread : threads) thread = std::jthread(work);
  threads.clear();
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << '\n';
  return failed ? 1 : 0;
}
