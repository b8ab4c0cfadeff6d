#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "variate/client.h"

namespace variate {

// The path of a built program, such as "variate-server".
std::filesystem::path GetProgramPath(const std::string& name);

// A child process, which is killed at destruction or when the creating thread exits.
class Subprocess {
 public:
  // `command` starts with the program. The child's `captured_descriptor` is the one that ReadUntil reads.
  Subprocess(std::vector<std::string> command, int captured_descriptor);
  Subprocess(const Subprocess&) = delete;
  Subprocess& operator=(const Subprocess&) = delete;
  ~Subprocess();

  // Consumes the output up to and including `delimiter`, and returns the text before it.
  std::string ReadUntil(std::string_view delimiter);
  // Closes the child's standard input, and returns its wait status.
  int Wait();

 private:
  pid_t pid_;
  int input_;
  int output_;
};

// A real variate-server on a loopback port. Destruction sends SIGKILL.
class ServerProcess {
 public:
  explicit ServerProcess(const std::string& address = "127.0.0.1:0", const std::string& threads = "2");

  const std::string& address() const { return address_; }
  Client Connect(const ConnectOptions& options = {}) const { return Client::Connect(address_, options).value(); }

 private:
  Subprocess process_;
  std::string address_;
};

}  // namespace variate
