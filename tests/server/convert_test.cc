#include "proto/convert.h"

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/message_differencer.h>
#include <gtest/gtest.h>

#include <string>

#include "variate/catalogue.h"

namespace variate {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

v1::SampleRequest ParseRequest(const std::string& text) {
  v1::SampleRequest request;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &request)) << text;
  return request;
}

std::string GetErrorMessage(const std::string& text) {
  return std::string(ToSpec(ParseRequest(text)).status().message());
}

std::string GetErrorMessage(const Spec& spec) {
  v1::SampleRequest request;
  return std::string(ToMessage(spec, request).message());
}

TEST(ConvertTest, EveryParameterOfTheEngineHasAField) {
  EXPECT_EQ(Distributions().size(), v1::SampleRequest::descriptor()->FindOneofByName("distribution")->field_count());
  for (const DistributionInfo& distribution : Distributions()) {
    for (const ParameterInfo& parameter : distribution.parameters) {
      const Spec spec = {.distribution = std::string(distribution.name),
                         .parameters = {{std::string(parameter.name), Integer(1)}}};
      v1::SampleRequest request;
      ASSERT_EQ(ToMessage(spec, request), absl::OkStatus());
      const Spec converted = *ToSpec(request);
      EXPECT_EQ(converted.distribution, distribution.name);
      ASSERT_EQ(converted.parameters.size(), 1);
      EXPECT_EQ(converted.parameters[0].name, parameter.name);
    }
  }
}

TEST(ConvertTest, RoundTripPreservesRequests) {
  for (const char* text : {
           "shape: [2, 3] dtype: DTYPE_BFLOAT16 seed { integer: -5 } algorithm: 'v1' normal { loc: 0 scale: 2 }",
           "seed { unsigned_integer: 18446744073709551615 } integers { low: -3 high_decimal: '18446744073709551616' }",
           "seed { pair { first: -1 unsigned_second: 9223372036854775808 } } gamma { alpha: 0.5 log: true }",
           "seed { text: '' } path { text: 'a' } path { integer: 0 } permutation { n: 0 }",
           "window { start: 1 size: 0 step: 0 } window {} dirichlet { alpha { dtype: DTYPE_INT8 shape: 1 data: 'a' } }",
           "keys { texts: ['a', ''] } normal {}",
           "keys { integers { dtype: DTYPE_INT8 shape: [1, 2] data: 'ab' } } normal {}",
           "keys { tuples { steps { text: 'a' } steps { integer: -1 } } tuples {} } normal {}",
           "keys {} normal {}",
       }) {
    v1::SampleRequest converted;
    ASSERT_EQ(ToMessage(*ToSpec(ParseRequest(text)), converted), absl::OkStatus());
    EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equals(converted, ParseRequest(text)))
        << converted.DebugString();
  }
}

TEST(ConvertTest, BorrowsArrays) {
  const auto request = ParseRequest("normal { loc_array { float_values: [1, 2, 3] } }");
  const auto array = std::get<Array>(ToSpec(request)->parameters[0].value);
  EXPECT_EQ(static_cast<const void*>(array.bytes.data()), request.normal().loc_array().float_values().data());
  EXPECT_EQ(array.dtype, DType::kFloat32);
  EXPECT_THAT(array.shape, ElementsAre(3));
}

TEST(ConvertTest, PassesFractionalIntegerParameterToEngine) {
  v1::SampleRequest request;
  ASSERT_TRUE(ToMessage({.distribution = "binomial", .parameters = {{"n", 2.5}}}, request).ok());
  const auto array = std::get<Array>(ToSpec(request)->parameters[0].value);
  EXPECT_TRUE(array.shape.empty());
  EXPECT_EQ(ElementAsDouble(array.dtype, array.bytes.data(), 0), 2.5);
}

TEST(ConvertTest, ErrorsNameTheField) {
  EXPECT_THAT(GetErrorMessage("shape: 1"), HasSubstr("distribution is missing"));
  EXPECT_THAT(GetErrorMessage("dtype: 99 normal {}"), HasSubstr("dtype = 99"));
  EXPECT_THAT(GetErrorMessage("path { integer: 1 } path {} normal {}"), HasSubstr("path[1]"));
  EXPECT_THAT(GetErrorMessage("keys { tuples {} tuples { steps {} } } normal {}"), HasSubstr("keys[1][0]"));
  EXPECT_THAT(GetErrorMessage("keys { texts: 'a' integers {} } normal {}"), HasSubstr("both texts and integers"));
  EXPECT_THAT(GetErrorMessage("keys { integers { data: 'a' } } normal {}"), HasSubstr("keys.integers: dtype"));
  EXPECT_THAT(GetErrorMessage("integers { high_decimal: '1e3' }"), HasSubstr("high_decimal = \"1e3\""));
  EXPECT_THAT(GetErrorMessage("normal { loc_array { data: 'abcd' } }"), HasSubstr("loc_array: dtype"));
  EXPECT_THAT(GetErrorMessage("normal { loc_array { float_values: 1 double_values: 1 } }"), HasSubstr("only one"));
  EXPECT_THAT(GetErrorMessage("normal { loc_array { dtype: DTYPE_INT8 float_values: 1 } }"), HasSubstr("DTYPE_INT8"));

  EXPECT_THAT(GetErrorMessage({.distribution = "normal", .parameters = {{"mean", 1.0}}}),
              HasSubstr("takes loc, scale"));
  EXPECT_THAT(GetErrorMessage({.distribution = "normal", .parameters = {{"loc", 1.0}, {"loc", 2.0}}}),
              HasSubstr("twice"));
  EXPECT_THAT(GetErrorMessage({.distribution = "gamma", .parameters = {{"log", 2.0}}}), HasSubstr("log = 2"));
  EXPECT_THAT(GetErrorMessage({.distribution = "normal", .seed = Integer(1) << 64}), HasSubstr("seed"));
}

TEST(ConvertTest, CopyingKeysIsCancellable) {
  auto request = ParseRequest("normal {}");
  for (int i = 0; i < 10'000; ++i) request.mutable_keys()->add_texts();
  EXPECT_TRUE(absl::IsCancelled(ToSpec(request, nullptr, [] { return true; }).status()));
}

TEST(ConvertTest, RejectsUnknownParameterField) {
  auto request = ParseRequest("normal {}");
  v1::Normal::GetReflection()->MutableUnknownFields(request.mutable_normal())->AddVarint(9, 1);
  EXPECT_THAT(std::string(ToSpec(request).status().message()), HasSubstr("field number 9"));
}

}  // namespace
}  // namespace variate
