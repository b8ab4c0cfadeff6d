#include "core/request/category_operands.h"

#include "core/distributions/multinomial.h"

namespace variate {

using scalar::Multinomial;

TableLayout TableLayout::Create(const Request& request, uint32_t parameter_mask) {
  TableLayout layout = {request.GetDistinctSizes(parameter_mask), {}};
  const Shape strides = GetStrides(layout.sizes);
  layout.table_count = *CountElements(layout.sizes);
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    const bool is_broadcast = layout.sizes[axis] != request.shape[axis];
    layout.table_of_row.Append(request.shape[axis], is_broadcast ? 0 : strides[axis]);
    if (is_broadcast && layout.cycle_length == 0) layout.cycle_length = strides[axis];
  }
  return layout;
}

View TableLayout::GetAddresses(int64_t table_size) const {
  View addresses = table_of_row;
  for (View::Axis& axis : addresses.axes) axis.stride *= table_size;
  return addresses;
}

CategoryOperands CategoryOperands::Create(const Request& request) {
  const auto& given = request.settings.given;
  const int values_parameter = given[Multinomial::kLogits] ? Multinomial::kLogits : Multinomial::kWeights;
  CategoryOperands operands = {
      .tables = TableLayout::Create(request, (1U << Multinomial::kRowIds) - 1),
      .values_parameter = values_parameter,
      .logits = given[Multinomial::kLogits],
      .replacement = request.parameters[Multinomial::kReplacement].scalar != 0,
      .has_filters = given[Multinomial::kTopK] || given[Multinomial::kTopP] || given[Multinomial::kMinP],
      .category_count = request.parameters[values_parameter].array->shape.back(),
      .parameters = {}};
  operands.parameters.reserve(Multinomial::kRowIds);
  for (int p = 0; p < Multinomial::kRowIds; ++p) {
    operands.parameters.push_back(request.parameters[p].MakeOperand(operands.tables.sizes));
  }
  return operands;
}

}  // namespace variate
