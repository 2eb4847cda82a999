//===- CacheTest.cpp - What the disk cache keeps, and what it survives ----===//

#include "API/BuildId.h"
#include "StandInCompiler.h"

#include <csignal>
#include <fcntl.h>
#include <fstream>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

using namespace tilejit;
using namespace tilejit::test;
namespace fs = std::filesystem;

//===----------------------------------------------------------------------===//
// A disk that fails. The linker sends the library's calls here.
//===----------------------------------------------------------------------===//

namespace {
enum class Disk : uint8_t { Sound, ReadOnly, Full, KillsTheWriter };
} // namespace

static Disk disk = Disk::Sound;

ssize_t realWrite(int, const void *, size_t) asm("__real_write");
ssize_t failingWrite(int, const void *, size_t) asm("__wrap_write");
int failingOpen(const char *, int, mode_t) asm("__wrap_open");

ssize_t failingWrite(int descriptor, const void *bytes, size_t count) {
  if (disk == Disk::Sound)
    return realWrite(descriptor, bytes, count);
  // The first half fits.
  if (lseek(descriptor, 0, SEEK_CUR) == 0)
    return realWrite(descriptor, bytes, count / 2);
  if (disk == Disk::KillsTheWriter)
    std::ignore = raise(SIGKILL);
  errno = ENOSPC;
  return -1;
}

int failingOpen(const char *path, int flags, mode_t mode) {
  if (disk != Disk::ReadOnly || (flags & O_ACCMODE) == O_RDONLY)
    return openat(AT_FDCWD, path, flags, mode);
  errno = EROFS;
  return -1;
}

//===----------------------------------------------------------------------===//
// Tests
//===----------------------------------------------------------------------===//

namespace {

class Cache : public APITest {
protected:
  ~Cache() override {
    disk = Disk::Sound;
    setenv("TILEJIT_CACHE_SIZE", "0", 1);
  }

  /// The compilations of a launch by a new kernel, as in a new process.
  size_t countCompilations(const View &view = rows(128)) const {
    size_t before = standIn.requests.size();
    Result<Kernel> kernel =
        Program::parse(text, fileName)->getKernel("", options);
    EXPECT_THAT(kernel.ok() ? kernel->launch({view}) : kernel.status(),
                succeeds());
    return standIn.requests.size() - before;
  }
  size_t countCompilations(int64_t tile) {
    options.settings["T"] = tile;
    return countCompilations();
  }

  std::vector<fs::path> listFiles(std::string_view suffix = "") const {
    std::vector<fs::path> paths;
    if (fs::exists(folder))
      for (const fs::path &path : fs::recursive_directory_iterator(folder))
        if (!fs::is_directory(path) && path.string().ends_with(suffix))
          paths.push_back(path);
    return paths;
  }
  uint64_t countBytes() const {
    uint64_t bytes = 0;
    for (const fs::path &path : listFiles(".entry"))
      bytes += fs::file_size(path);
    return bytes;
  }
  void letTimePass(std::chrono::minutes time) const {
    for (const fs::path &path : listFiles())
      fs::last_write_time(path, fs::last_write_time(path) - time);
  }

  std::string text = "text", fileName = "name";
  KernelOptions options{.settings = {{"T", 64}}, .cache = cache};
};

} // namespace

TEST_F(Cache, GivesBackTheChoiceTheCodeAndTheFailures) {
  standIn.failingTiles = {128};
  auto compile = [&](Format format) {
    return *getKernel({.cache = cache}).compileFor({{rows(1024)}}, format);
  };
  Compilation first = compile(Format::PTX);
  std::string record = compile(Format::LaunchRecord).text;
  EXPECT_EQ(standIn.requests.size(), 2U);

  standIn = {};
  EXPECT_THAT(compile(Format::PTX),
              testing::FieldsAre(first.text, "sm_90a", Settings{{"T", 64}},
                                 first.remarks));
  EXPECT_THAT(record, testing::HasSubstr("\"threadsPerBlock\": 64"));
  EXPECT_TRUE(standIn.requests.empty());
  EXPECT_EQ(standIn.numEstimates, 0);
}

TEST_F(Cache, MissesAfterAnyOneChange) {
  std::vector<std::function<void()>> changes{
      [] {},
      [&] { text += " "; },
      [&] { fileName += "2"; },
      [&] { options.settings["T"] = 32; },
      [&] { options.settings["schedule.stages"] = 2; },
      [&] { options.settings["schedule.stages"] = 3; },
      [&] { options.target = "sm_80"; }};
  for (const auto &change : changes) {
    change();
    EXPECT_EQ(countCompilations(), 1U);
    EXPECT_EQ(countCompilations(), 0U);
  }
  // Other facts, and then no tensor map.
  for (const View &view : {rows(128, 16, onDevice0 + 4), rows(128, 0)}) {
    EXPECT_GE(countCompilations(view), 1U);
    EXPECT_EQ(countCompilations(view), 0U);
  }
  EXPECT_EQ(countCompilations(rows(4096)), 0U);
}

TEST_F(Cache, TellsBuildsApart) {
  std::string own = api::getBuildId(reinterpret_cast<void *>(&failingOpen));
  EXPECT_FALSE(own.empty());
  EXPECT_EQ(own, api::getBuildId(reinterpret_cast<void *>(&failingWrite)));
  EXPECT_NE(own, api::getBuildId(&driver));
  EXPECT_EQ(api::getBuildId(nullptr), "");
}

TEST_F(Cache, TakesADamagedEntryForAMissAndRepairsIt) {
  countCompilations(32);
  std::vector<fs::path> earlier = listFiles();
  fs::path other = earlier.at(0);
  countCompilations(64);
  // The code is the largest of the new entries.
  fs::path entry = std::ranges::max(listFiles(), {}, [&](const fs::path &path) {
    return std::ranges::count(earlier, path) == 0 ? fs::file_size(path) : 0;
  });
  auto size = static_cast<std::streamoff>(fs::file_size(entry));
  auto overwrite = [&](std::streamoff offset) {
    std::fstream(entry).seekp(offset).put('\xFF');
  };
  std::vector<std::function<void()>> damages{
      [&] { fs::resize_file(entry, 0); },
      [&] { fs::resize_file(entry, 10); },
      [&] { fs::resize_file(entry, size - 1); },
      [&] { fs::resize_file(entry, size + 1); },
      [&] { overwrite(0); },
      [&] { overwrite(size - 60); },
      [&] {
        fs::copy_file(other, entry, fs::copy_options::overwrite_existing);
      },
      [&] {
        fs::remove(entry);
        mkfifo(entry.c_str(), 0600);
      }};
  for (const auto &damage : damages) {
    damage();
    EXPECT_EQ(countCompilations(), 1U);
    EXPECT_EQ(countCompilations(), 0U);
  }
}

TEST_F(Cache, DropsWhatWasUsedLongestAgoAndNoOtherFile) {
  countCompilations(32);
  options.cache.maxBytes = countBytes() * 5;
  std::ofstream(folder / "notes.entry") << std::string(100000, 'x');
  for (int64_t tile = 33; tile < 48; ++tile) {
    letTimePass(std::chrono::minutes(1));
    EXPECT_EQ(countCompilations(32), 0U);
    EXPECT_EQ(countCompilations(tile), 1U);
    EXPECT_LE(countBytes() - 100000, options.cache.maxBytes);
  }
  EXPECT_EQ(countCompilations(46), 0U);
  EXPECT_EQ(countCompilations(33), 1U);
  EXPECT_TRUE(fs::exists(folder / "notes.entry"));
}

TEST_F(Cache, StoresNothingWhenOffOrTooSmall) {
  for (uint64_t size : {0, 100}) {
    options.cache.maxBytes = size;
    EXPECT_EQ(countCompilations() + countCompilations(), 2U);
    EXPECT_FALSE(fs::exists(folder));
  }
}

TEST_F(Cache, LosesOnlyTheCachingToAReadOnlyOrFullDisk) {
  countCompilations(32);
  size_t stored = listFiles().size();
  for (Disk failing : {Disk::ReadOnly, Disk::Full}) {
    disk = failing;
    EXPECT_EQ(countCompilations(64) + countCompilations(64), 2U);
    EXPECT_EQ(countCompilations(32), 0U);
    EXPECT_EQ(listFiles().size(), stored);
  }
  disk = Disk::Sound;
  options.cache.folder = listFiles().at(0) / "inside-a-file";
  EXPECT_EQ(countCompilations() + countCompilations(), 2U);
}

TEST_F(Cache, KeepsWithinTheProcessLimitOnFileSizes) {
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  rlimit small{100, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  size_t compilations = countCompilations();
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_EQ(compilations + countCompilations(), 2U);
}

TEST_F(Cache, IsFilledByEightProcessesOfWhichOneIsKilledMidWrite) {
  // All start when the pipe closes. Each has one entry that no other writes.
  std::array<int, 2> gate{};
  ASSERT_EQ(pipe(gate.data()), 0);
  std::array<pid_t, 8> children{};
  for (int rank = 0; rank < 8; ++rank) {
    children[rank] = fork();
    ASSERT_GE(children[rank], 0);
    if (children[rank] != 0)
      continue;
    close(gate[1]);
    std::ignore = read(gate[0], gate.data(), 1);
    for (int64_t tile = 1; tile <= 40; ++tile) {
      if (tile == 20) {
        disk = rank == 0 ? Disk::KillsTheWriter : Disk::Sound;
        countCompilations(100 + rank);
      }
      countCompilations(tile);
    }
    _exit(HasFailure() ? 1 : 0);
  }
  close(gate[0]);
  close(gate[1]);
  for (pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, child == children[0] ? SIGKILL : 0);
  }

  for (int64_t tile = 1; tile <= 40; ++tile)
    EXPECT_EQ(countCompilations(tile), 0U);
  EXPECT_EQ(countCompilations(100), 1U);
  EXPECT_EQ(listFiles(".part").size(), 1U);
  letTimePass(std::chrono::hours(2));
  countCompilations(200);
  EXPECT_TRUE(listFiles(".part").empty());
}

TEST_F(Cache, FindsItsFolderAndSizeInTheEnvironment) {
  options.cache = {};
  unsetenv("TILEJIT_CACHE_SIZE");
  unsetenv("TILEJIT_CACHE_DIR");
  setenv("XDG_CACHE_HOME", "relative", 1);
  for (auto [variable, inside] : {std::pair{"HOME", ".cache/tilejit"},
                                  {"XDG_CACHE_HOME", "tilejit"},
                                  {"TILEJIT_CACHE_DIR", ""}}) {
    setenv(variable, (folder / variable).c_str(), 1);
    EXPECT_EQ(countCompilations() + countCompilations(), 1U);
    EXPECT_FALSE(fs::is_empty(folder / variable / inside));
  }

  setenv("TILEJIT_CACHE_SIZE", "0", 1);
  EXPECT_EQ(countCompilations(), 1U);
  setenv("TILEJIT_CACHE_SIZE", "9k", 1);
  EXPECT_EQ(countCompilations(32) + countCompilations(32), 1U);
  for (const char *size : {"much", "-1", "G", "1.5G", "99999999999G"}) {
    setenv("TILEJIT_CACHE_SIZE", size, 1);
    EXPECT_THAT(Program::parse("")->getKernel().status(),
                failsWith(std::string("TILEJIT_CACHE_SIZE is '") + size));
  }
}
