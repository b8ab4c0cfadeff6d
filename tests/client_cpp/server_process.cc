#include "tests/client_cpp/server_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <stdexcept>
#include <utility>

namespace variate {

std::filesystem::path GetProgramPath(const std::string& name) { return std::filesystem::path(VARIATE_BIN) / name; }

Subprocess::Subprocess(std::vector<std::string> command, int captured_descriptor) {
  std::vector<char*> argv;
  for (std::string& argument : command) argv.push_back(argument.data());
  argv.push_back(nullptr);
  int input[2];
  int output[2];
  if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0 || (pid_ = fork()) < 0) {
    throw std::runtime_error("cannot start " + command[0]);
  }
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(input[0], STDIN_FILENO);
    dup2(output[1], captured_descriptor);
    execvp(argv[0], argv.data());
    _exit(127);
  }
  close(input[0]);
  close(output[1]);
  input_ = input[1];
  output_ = output[0];
}

Subprocess::~Subprocess() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    Wait();
  }
  close(output_);
}

std::string Subprocess::ReadUntil(std::string_view delimiter) {
  std::string text;
  for (char c = 0; !text.ends_with(delimiter); text += c) {
    if (read(output_, &c, 1) != 1) throw std::runtime_error("the subprocess's output ended after: " + text);
  }
  return text.substr(0, text.size() - delimiter.size());
}

int Subprocess::Wait() {
  close(input_);
  int status = -1;
  waitpid(std::exchange(pid_, 0), &status, 0);
  return status;
}

ServerProcess::ServerProcess(const std::string& address, const std::string& threads)
    : process_({GetProgramPath("variate-server"), "--listen", address, "--threads", threads, "--metrics_listen", ""},
               STDERR_FILENO) {
  process_.ReadUntil(R"("listen":")");
  address_ = process_.ReadUntil("\"");
}

}  // namespace variate
