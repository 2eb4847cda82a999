//===- ExportTest.cpp - Both libraries in one process ---------------------===//

#include "GPUTest.h"
#include "ScaleKernel.h"
#include "tilejit/ExportedKernel.h"

#include <numeric>
#include <set>

using namespace tilejit;
using namespace tilejit::test;
using enum ElementType;

static Result<std::string> exportScale(const ExportOptions &options,
                                       const Settings &settings = {}) {
  return Program::parse(scaleSource)
      ->getKernel("", {.settings = settings})
      ->exportCode(options);
}

namespace {

class Export : public GPUTest {
protected:
  Export() {
    driver = {};
    std::iota(data.begin(), data.end(), 0.0F);
    placeOnGPU(data);
  }

  static const std::string &getFile() {
    static const std::string file = *exportScale({{"sm_80", "SM90", "sm_90a"}});
    return file;
  }
  View view(int64_t first, int64_t extent, int64_t stride = 1) {
    return {&data[first], F32, {extent}, {stride}};
  }

  /// Runs aligned, ragged, reversed and overlapping views.
  void expectToScale(const ExportedKernel &kernel) {
    std::vector<float> expected = data;
    for (auto [from, to, extent, stride] : {std::array{0, 2000, 1000, 1},
                                            {1, 2000, 777, 1},
                                            {999, 2000, 30, -3},
                                            {0, 0, 64, 1}}) {
      ASSERT_THAT(
          kernel.launch({view(from, extent, stride), 2, view(to, extent)}),
          succeeds());
      for (int i = 0; i < extent; ++i)
        expected[to + i] = 2 * expected[from + i * stride];
      EXPECT_EQ(data, expected);
    }
  }

  std::vector<float> data = std::vector<float>(4000);
};

} // namespace

TEST_F(Export, RunsAnyArgumentsOnEachOfItsTargets) {
  Result<ExportedKernel> kernel = ExportedKernel::load(getFile());
  ASSERT_THAT(kernel.status(), succeeds());
  EXPECT_EQ(kernel->getName(), "scale");
  EXPECT_EQ(kernel->getParameters().at(1).name, "factor");
  EXPECT_THAT(kernel->getTargets(), testing::ElementsAre("sm_80", "sm_90a"));
  for (int device : {0, 1}) {
    placeOnGPU(data, device);
    expectToScale(*kernel);
    EXPECT_EQ(driver.launches.back().device, device);
  }
}

TEST_F(Export, SaysThatItsScheduleIsFixed) {
  Result<Kernel> kernel = Program::parse(getFile())->getKernel(
      "", {.settings = {{"schedule.warps", 4}}});
  EXPECT_THAT(
      kernel.ok() ? kernel->launch({view(0, 40), 2, view(2000, 40)})
                  : kernel.status(),
      failsWith(
          "cannot set schedule.warps: an exported kernel's schedule is fixed"));
}

TEST_F(Export, OfVersionOneStillRuns) {
  Result<ExportedKernel> kernel = ExportedKernel::loadFile(VERSION_1_FILE);
  ASSERT_THAT(kernel.status(), succeeds());
  expectToScale(*kernel);
}

TEST_F(Export, ChoosesTheVariantThatTheCompilerWould) {
  std::vector<Argument> unusual{view(0, 40, 2), 2, view(2000, 40)};
  Result<std::string> file = exportScale({{"sm_90a"}, {unusual}});
  ASSERT_THAT(file.status(), succeeds());
  Kernel exported = *Program::parse(*file)->getKernel();
  Kernel compiled = *Program::parse(scaleSource)->getKernel();
  std::set<int64_t> tiles;
  for (const std::vector<Argument> &arguments :
       {unusual,
        {view(0, 40), 2, view(2000, 40)},
        {view(0, 2000), 2, view(2000, 2000)}}) {
    Compilation found = *exported.compileFor(arguments);
    EXPECT_EQ(found.text, compiled.compileFor(arguments)->text);
    tiles.insert(found.constants.at("N"));
  }
  EXPECT_EQ(tiles.size(), 2U);
}

TEST_F(Export, RefusesWhatTheCompilerWouldInTheSameWords) {
  ExportedKernel exported = *ExportedKernel::load(getFile());
  Kernel compiled = *Program::parse(scaleSource)->getKernel();
  View small = view(0, 100), half = small;
  small.bufferBytes = 200;
  half.type = F16;
  for (const std::vector<Argument> &arguments : {std::vector<Argument>{},
                                                 {small, 2, small},
                                                 {half, 2, half},
                                                 {1, 2, 3}}) {
    Status status = exported.launch(arguments);
    EXPECT_FALSE(status.ok());
    EXPECT_EQ(status.message(), compiled.launch(arguments).message());
  }
}

TEST_F(Export, NamesItsTargetsIfNoneRuns) {
  replaceGPU(75);
  EXPECT_THAT(
      ExportedKernel::load(getFile())->launch({view(0, 4), 2, view(4, 4)}),
      failsWith(
          "code for sm_80, sm_90a cannot run on this stand-in GPU 0, "
          "which has compute capability 7.5; export the kernel for it too"));
}

TEST_F(Export, RefusesBadOptions) {
  EXPECT_THAT(exportScale({{"sm_80", "sm_1"}}).status(),
              failsWith("unknown target 'sm_1'"));
  EXPECT_THAT(exportScale({{"sm_80"}, {{1}}}).status(),
              failsWith("example 0: kernel 'scale' takes 3 arguments"));
}

TEST_F(Export, IsNotReadFromADamagedOrOtherFile) {
  std::string changed = getFile();
  changed[changed.size() / 2] ^= 1;
  for (const auto &[contents, problem] :
       {std::pair<std::string, const char *>{getFile().substr(0, 999),
                                             "is truncated: it has 999 bytes"},
        {changed, "is damaged: its checksum is wrong"},
        {std::string(scaleSource), "is not an exported kernel"},
        {"", "is not an exported kernel"}})
    EXPECT_THAT(ExportedKernel::load(contents, "f").status(),
                failsWith(std::string("'f' ") + problem));
  EXPECT_THAT(ExportedKernel::loadFile("absent").status(),
              failsWith("cannot read 'absent'"));
}
