#pragma once

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace variate::command {

inline constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

struct Line {
  int number;
  absl::string_view text;
};

// Returns the non-blank lines, without byte order marks and surrounding white space. LF, CRLF or CR ends a line.
inline std::vector<Line> SplitLines(absl::string_view contents) {
  std::vector<Line> lines;
  int number = 0;
  for (const absl::string_view lf_line : absl::StrSplit(contents, '\n')) {
    for (const absl::string_view line : absl::StrSplit(absl::StripSuffix(lf_line, "\r"), '\r')) {
      ++number;
      const absl::string_view text = absl::StripAsciiWhitespace(absl::StripPrefix(line, kByteOrderMark));
      if (!text.empty()) lines.push_back({number, text});
    }
  }
  return lines;
}

}  // namespace variate::command
