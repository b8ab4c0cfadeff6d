#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "variate/spec.h"

struct evp_md_ctx_st;

namespace variate {

// The record of a draw, from which any client can replay and verify it. See docs/receipts.md.
struct Receipt {
  Spec request;        // With its seed and algorithm.
  std::string sha256;  // Of the result's little-endian bytes, in lower-case hexadecimal.
  std::string name = {};

  static absl::StatusOr<Receipt> FromJson(std::string_view json);
  absl::StatusOr<std::string> ToJson() const;

  // Returns DATA_LOSS, naming both digests, if they differ.
  absl::Status Check(const std::string& actual_sha256) const;
};

// An incremental SHA-256 digest.
class Sha256 {
 public:
  Sha256();

  Sha256& Add(std::span<const std::byte> bytes);
  // Finalises the digest, and returns it in lower-case hexadecimal.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

}  // namespace variate
