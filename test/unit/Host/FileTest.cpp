//===- FileTest.cpp - Output files and .npy files -------------------------===//

#include "LoadElement.h"
#include "tile/Host/Argument.h"
#include "tile/Host/Npy.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include <fcntl.h>

namespace fs = std::filesystem;

namespace tilejit::host {
namespace {

using namespace testing;
using namespace std::string_literals;

class File : public Test {
protected:
  File() { fs::create_directory(folder); }
  ~File() override { fs::remove_all(folder); }

  std::string contents() const {
    std::ifstream stream(path);
    return {std::istreambuf_iterator(stream), {}};
  }
  size_t countFiles() const {
    return std::distance(fs::directory_iterator(folder), {});
  }
  Result<Array> read(const std::string &bytes) const {
    std::ofstream(path) << bytes;
    return readNpy(path);
  }

  fs::path folder = TempDir() + "tilejit-host-" + std::to_string(getpid());
  fs::path path = folder / "file.npy";
};

std::string npy(const std::string &header, const std::string &data,
                char version = 1) {
  return "\x93NUMPY"s + version + '\0' + char(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

std::string header(const std::string &descr, const std::string &shape,
                   const std::string &order = "False") {
  return "{'descr': " + descr + ", 'fortran_order': " + order +
         ", 'shape': " + shape + ", }  \n";
}

double at(const Array &array, int64_t index) {
  return loadElement(array.getType(), array.getElement(index));
}

TEST_F(File, LeavesNoTraceBeforeTheFirstWrite) {
  Result<OutputFile> file = OutputFile::create(path);
  ASSERT_TRUE(file.ok());
  EXPECT_EQ(countFiles(), 0u);
  ASSERT_TRUE(file->commit().ok());
  EXPECT_TRUE(fs::is_empty(path));
}

TEST_F(File, StaysAsItWasUntilTheCommit) {
  std::ofstream(path) << "old";
  fs::permissions(path, fs::perms::owner_all);
  {
    Result<OutputFile> file = OutputFile::create(path);
    ASSERT_TRUE(file.ok() && file->write("lost").ok());
  }
  EXPECT_EQ(contents(), "old");
  ASSERT_TRUE(writeFile(path, "new").ok());
  EXPECT_EQ(contents(), "new");
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
  EXPECT_EQ(countFiles(), 1u);
}

TEST_F(File, IsWrittenThroughALinkEvenIfThatDangles) {
  fs::create_symlink(path.filename(), folder / "link");
  for (const char *text : {"first", "second"}) {
    ASSERT_TRUE(writeFile(folder / "link", text).ok());
    EXPECT_EQ(contents(), text);
    EXPECT_TRUE(fs::is_symlink(folder / "link"));
  }
}

TEST_F(File, ARedirectedDescriptorKeepsItsPosition) {
  int descriptor = open(path.c_str(), O_WRONLY | O_CREAT, 0600);
  ASSERT_EQ(write(descriptor, "a", 1), 1);
  ASSERT_TRUE(writeFile("/dev/fd/" + std::to_string(descriptor), "b").ok());
  ASSERT_EQ(write(descriptor, "c", 1), 1);
  close(descriptor);
  EXPECT_EQ(contents(), "abc");
}

TEST_F(File, FailuresToWriteNameThePathAndTheCause) {
  fs::create_symlink("loop", folder / "loop");
  for (const auto &[name, cause] : std::map<std::string, std::string>{
           {"", "No such file"},
           {folder / "missing/x", "No such file"},
           {folder, "Is a directory"},
           {folder / "loop", "Too many levels"},
           {"/dev/full", "No space left"}})
    EXPECT_THAT(writeFile(name, "x").message(),
                HasSubstr("'" + name + "': " + cause));
}

TEST_F(File, NpyOfEveryVersionIsRead) {
  for (char version : {1, 2, 3}) {
    Result<Array> array = read(npy(header("'|i1'", "(2,)"), "\5\6", version));
    ASSERT_TRUE(array.ok()) << array.status().message();
    EXPECT_THAT(array->getExtents(), ElementsAre(2));
    EXPECT_EQ(at(*array, 1), 6);
  }
}

TEST_F(File, NpyInFortranOrderBecomesStrides) {
  Result<Array> array = read(npy(header("'|i1'", "(2, 3)", "True"), "abcdef"));
  ASSERT_TRUE(array.ok());
  EXPECT_THAT(array->getStrides(), ElementsAre(1, 2));
  EXPECT_EQ(at(*array, 1), 'c');
}

TEST_F(File, NpyDtypesAndByteOrdersAreUnderstood) {
  for (const auto &[descr, value] :
       std::map<std::string, double>{{"'<i2'", 0x4001},
                                     {"'>i2'", 0x0140},
                                     {"'<f2'", 0x1.004p1},
                                     {"'<V2'", 0x1.02p1},
                                     {"'|V2'", 0x1.02p1}}) {
    Result<Array> array = read(npy(header(descr, "()"), "\x01\x40"));
    ASSERT_TRUE(array.ok()) << descr;
    EXPECT_EQ(at(*array, 0), value) << descr;
  }
}

TEST_F(File, NpyCutAnywhereIsRefused) {
  std::string whole = npy(header("'<i2'", "(2,)"), "abcd");
  for (size_t length = 0; length < whole.size(); ++length)
    EXPECT_THAT(read(whole.substr(0, length)).status().message(),
                HasSubstr("it ends after"));
}

TEST_F(File, NpyThatLiesIsRefused) {
  for (const auto &[bytes, cause] : std::map<std::string, std::string>{
           {"some other format", "not a .npy file"},
           {npy("{}", "", 4), "version is 4"},
           {"\x93NUMPY\2\0\xFF\xFF\xFF\xFF"s, "claims 4294967295 bytes"},
           {npy("{}", ""), "not a dictionary"},
           {npy(header("'<i2'", "(1,,)"), "ab"), "not a dictionary"},
           {npy(header("'<i2'", "(1,)", "2"), "ab"), "not a dictionary"},
           {npy(header("'<i2'", "(1,)"), "abc"), "more than the 2 bytes"},
           {npy(header("'<i2'", "(-1,)"), ""), "negative"},
           {npy(header("'<i2'", "(4294967296, 4294967296)"), ""), "limit"},
           {npy(header("'|O'", "(1,)"), ""), "dtype '|O'"},
           {npy(header("[('a', '<i2')]", "(1,)"), "ab"), "not supported"}})
    EXPECT_THAT(read(bytes).status().message(),
                AllOf(HasSubstr(path), HasSubstr(cause)));
}

TEST_F(File, NpyIsWrittenDenseAfterAnAlignedHeader) {
  Result<Argument> argument =
      parseArgument("iota:i32:600x500:strides=1x601", 0);
  ASSERT_TRUE(writeNpy(path, std::get<Array>(*argument)).ok());
  EXPECT_EQ((contents().size() - 600 * 500 * 4) % 64, 0u);
  Result<Array> array = readNpy(path);
  ASSERT_TRUE(array.ok());
  EXPECT_THAT(array->getStrides(), ElementsAre(500, 1));
  for (int64_t index = 0; index < 600 * 500; ++index)
    ASSERT_EQ(at(*array, index), index);
}

TEST_F(File, NpyKeepsAnUnsignedDtype) {
  ASSERT_TRUE(writeNpy(path, *read(npy(header("'<u2'", "()"), "ab"))).ok());
  EXPECT_THAT(contents(), HasSubstr("'<u2'"));
}

} // namespace
} // namespace tilejit::host
