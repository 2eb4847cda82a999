//===- ArrayTest.cpp - Elements, arrays and generated arguments -----------===//

#include "LoadElement.h"
#include "tile/Host/Argument.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

namespace tilejit::host {
namespace {

using namespace testing;

Array generated(std::string_view text, size_t position = 0) {
  Result<Argument> argument = parseArgument(text, position);
  if (!argument.ok())
    throw std::runtime_error(argument.status().message());
  return std::get<Array>(*std::move(argument));
}

std::vector<double> valuesOf(const Array &array) {
  std::vector<double> values;
  array.forEachElement([&](const std::byte *element) {
    values.push_back(loadElement(array.getType(), element));
  });
  return values;
}

TEST(Element, EverySixteenBitFloatRoundTrips) {
  for (ElementType type : {ElementType::F16, ElementType::BF16}) {
    int nans = 0;
    for (uint64_t bits = 0; bits <= 0xFFFF; ++bits) {
      double value = loadElement(type, reinterpret_cast<std::byte *>(&bits));
      if (std::isnan(value))
        ++nans;
      else
        ASSERT_EQ(encodeElement(type, value), bits);
    }
    EXPECT_EQ(nans, type == ElementType::F16 ? 2046 : 254);
  }
}

TEST(Element, FloatsRoundOnceToTheNearestEven) {
  EXPECT_EQ(encodeElement(ElementType::F16, 1), 0x3C00u);
  EXPECT_EQ(encodeElement(ElementType::F16, 2049), 0x6800u);
  EXPECT_EQ(encodeElement(ElementType::F16, 2051), 0x6802u);
  EXPECT_EQ(encodeElement(ElementType::F16, 65519), 0x7BFFu);
  EXPECT_EQ(encodeElement(ElementType::F16, -65520), 0xFC00u);
  EXPECT_EQ(encodeElement(ElementType::F16, 0x1p-25), 0u);
  EXPECT_EQ(encodeElement(ElementType::F16, 0x1.1p-25), 1u);
  EXPECT_EQ(encodeElement(ElementType::BF16, 257 + 0x1p-30), 0x4381u);
  EXPECT_EQ(encodeElement(ElementType::BF16, 1e300), 0x7F80u);
  EXPECT_EQ(encodeElement(ElementType::TF32, 2051), 0x45004000u);
}

TEST(Argument, NumbersKeepTheirKind) {
  auto number = [](std::string_view text) { return *parseArgument(text, 0); };
  EXPECT_EQ(std::get<int64_t>(number("-12")), -12);
  EXPECT_EQ(std::get<int64_t>(number("0x10")), 16);
  EXPECT_EQ(std::get<int64_t>(number("18446744073709551615")), -1);
  EXPECT_EQ(std::get<double>(number("+2.0")), 2);
  EXPECT_EQ(std::get<double>(number("-inf")), -INFINITY);
}

TEST(Argument, ConstantKindsHaveTheirValues) {
  EXPECT_THAT(valuesOf(generated("zeros:f32:2:strides=3")), ElementsAre(0, 0));
  EXPECT_THAT(valuesOf(generated("ones:bf16:")), ElementsAre(1));
  EXPECT_THAT(valuesOf(generated("iota:i8:2x2")), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(valuesOf(generated("poison:f16:1")), ElementsAre(IsNan()));
  EXPECT_THAT(valuesOf(generated("poison:i8:1")), ElementsAre(-91));
  EXPECT_THAT(valuesOf(generated("random:i1:99")), Each(AnyOf(0, 1)));
  EXPECT_THAT(valuesOf(generated("ones:f64:3x0")), IsEmpty());
}

TEST(Argument, RandomFloatsAreStandardNormal) {
  std::vector<double> v = valuesOf(generated("random:bf16:100000"));
  EXPECT_NEAR(std::accumulate(v.begin(), v.end(), 0.0) / 1e5, 0, 0.02);
  EXPECT_NEAR(std::inner_product(v.begin(), v.end(), v.begin(), 0.0) / 1e5, 1,
              0.03);
}

TEST(Argument, IntsAreSmall) {
  std::vector<double> values = valuesOf(generated("ints:f16:999"));
  EXPECT_THAT(std::set(values.begin(), values.end()),
              ElementsAre(-4, -3, -2, -1, 0, 1, 2, 3, 4));
}

TEST(Argument, ValuesDependOnThePositionButNotOnTheLayout) {
  std::vector<double> values = valuesOf(generated("ints:f32:5x7", 1));
  EXPECT_NE(valuesOf(generated("ints:f32:5x7", 2)), values);
  EXPECT_EQ(valuesOf(generated("ints:f32:5x7:seed=1", 2)), values);
  for (std::string option : {"order=F", "strides=9x1:offset=3", "strides=-1x6",
                             "strides=600000000x1"})
    EXPECT_EQ(valuesOf(generated("ints:f32:5x7:" + option, 1)), values);
}

TEST(Argument, ErrorsNameThePositionAndTheCause) {
  for (const auto &[text, cause] : std::map<std::string, std::string>{
           {"", "expected a 64-bit number"},
           {"1e999", "expected a 64-bit number"},
           {"missing.npy", "No such file"},
           {"rand:f32:4", "unknown kind of array 'rand'"},
           {"ones:f31:4", "unknown element type 'f31'"},
           {"ones:f32:4x", "'4x' is not a list"},
           {"ones:f32:-4", "extent -4 is negative"},
           {"ones:f32:4:offset=-1", "offset -1 is negative"},
           {"ones:f32:4:order", "bad option 'order'"},
           {"ones:f32:4x4:strides=1", "2 axes, but there are 1 strides"},
           {"ones:f32:2:strides=-9223372036854775808", "limit of 2^46"},
           {"ones:f32:4294967296x4294967296", "limit of 2^46"},
           {"ones:f32:4000000x4000000", "but the machine has"}})
    EXPECT_THAT(parseArgument(text, 3).status().message(),
                AllOf(StartsWith("argument 3"), HasSubstr(cause)));
}

TEST(Array, OffsetCountsFromAnAlignedBuffer) {
  Array array = generated("ones:f16:3x4:offset=2:strides=5x1");
  EXPECT_EQ(reinterpret_cast<uintptr_t>(array.getData()) % 256, 4u);
  EXPECT_EQ(array.getDataBytes(), 28u);
}

TEST(Array, FindsAWriteToAnyPaddingByteButNotToAnElement) {
  for (const auto &[text, elementBytes] :
       std::map<std::string, size_t>{{"ones:f16:3x4:offset=2:strides=5x1", 24},
                                     {"ones:i32:3x4:offset=1:order=F", 48},
                                     {"ones:i8:2x2:strides=0x3", 2},
                                     {"ones:f32:0x4", 0}}) {
    Array array = generated(text);
    std::span<std::byte> buffer = array.getBuffer();
    size_t unreported = 0;
    for (size_t offset = 0; offset < buffer.size(); ++offset) {
      buffer[offset] = ~buffer[offset];
      std::optional<size_t> damage = array.findDamagedPadding();
      EXPECT_EQ(damage.value_or(offset), offset) << text;
      unreported += !damage;
      buffer[offset] = ~buffer[offset];
    }
    EXPECT_EQ(unreported, elementBytes) << text;
  }
}

TEST(Array, ACloneOfATerabyteMappingIsIndependent) {
  Array array = generated("iota:i8:3:strides=500000000000");
  EXPECT_TRUE(array.isSparse());
  Result<Array> copy = array.clone();
  ASSERT_TRUE(copy.ok());
  *array.getElement(2) = std::byte{9};
  EXPECT_THAT(valuesOf(*copy), ElementsAre(0, 1, 2));
}

} // namespace
} // namespace tilejit::host
