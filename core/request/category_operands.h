#pragma once

#include "core/request/request.h"

namespace variate {

// Which of a window's rows share a table, because they have the same parameters.
struct TableLayout {
  // For the parameters in the bit mask.
  static TableLayout Create(const Request& request, uint32_t parameter_mask);

  // Over rows: the address of each row's table, if tables of `table_size` values are stored in order.
  View GetAddresses(int64_t table_size) const;

  Shape sizes;  // The broadcast sizes, with 1 on each axis along which the table is constant.
  View table_of_row;
  int64_t table_count = 1;
  // Rows cycle through this many tables before they return to one. 0 if no two rows share a table.
  int64_t cycle_length = 0;
};

// The parameters of a multinomial, over its distinct tables.
struct CategoryOperands {
  // The request must give weights or logits.
  static CategoryOperands Create(const Request& request);

  TableLayout tables;
  int values_parameter;  // The index of weights or logits.
  bool logits;
  bool replacement;
  bool has_filters;  // Whether top_k, top_p or min_p is given.
  int64_t category_count;
  Operands parameters;  // All but row_ids.

  const Operand& values() const { return parameters[values_parameter]; }
};

}  // namespace variate
