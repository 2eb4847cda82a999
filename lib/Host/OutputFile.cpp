//===- OutputFile.cpp - Writing a file whole or not at all ----------------===//

#include "tile/Host/OutputFile.h"

#include "tile/Host/Text.h"
#include "tile/Runtime/Errors.h"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace fs = std::filesystem;

namespace tilejit::host {
namespace {

/// The number of the descriptor of this process that `path` names, if any.
std::optional<int> getNamedDescriptor(const fs::path &path) {
  std::error_code ignored;
  if (!fs::equivalent(path.parent_path(), "/proc/self/fd", ignored))
    return std::nullopt;
  return parseWhole<int>(path.filename().native());
}

/// Follows links up to a descriptor or a name that may not exist yet. A cycle
/// is left for stat() to report.
fs::path followLinks(fs::path path) {
  for (int hops = 0; hops < 40 && !getNamedDescriptor(path); ++hops) {
    std::error_code notALink;
    fs::path next = fs::read_symlink(path, notALink);
    if (notALink)
      break;
    path = path.parent_path() / next;
  }
  return path;
}

} // namespace

Result<OutputFile> OutputFile::create(const std::string &path) {
  OutputFile file(path);
  TILEJIT_TRY(file.open());
  if (!file.temporary.empty())
    file.discard();
  return file;
}

OutputFile::OutputFile(OutputFile &&other) noexcept
    : path(std::move(other.path)), target(std::move(other.target)),
      temporary(std::exchange(other.temporary, {})),
      descriptor(std::exchange(other.descriptor, -1)) {}

OutputFile::~OutputFile() { discard(); }

void OutputFile::discard() {
  if (descriptor >= 0)
    close(std::exchange(descriptor, -1));
  if (!temporary.empty())
    unlink(std::exchange(temporary, {}).c_str());
}

Status OutputFile::open() {
  if (descriptor >= 0)
    return {};
  target = followLinks(path);
  // Reopening a redirected descriptor would lose its position in the file.
  if (std::optional<int> named =
          path == "-" ? STDOUT_FILENO : getNamedDescriptor(target)) {
    descriptor = fcntl(*named, F_DUPFD_CLOEXEC, 0);
    return descriptor < 0 ? failWithErrno() : Status();
  }

  struct stat existing{};
  bool exists = stat(target.c_str(), &existing) == 0;
  if (!exists && (errno != ENOENT || target.empty()))
    return failWithErrno();
  if (exists && !S_ISREG(existing.st_mode)) {
    descriptor = ::open(target.c_str(), O_WRONLY | O_CLOEXEC);
    return descriptor < 0 ? failWithErrno() : Status();
  }
  if (exists && access(target.c_str(), W_OK) != 0)
    return failWithErrno();

  // Unlike mkstemp, open() gives a new file the mode that the umask asks for.
  for (int attempt = 0; descriptor < 0; ++attempt) {
    std::string name = fs::path(target).replace_filename(
        ".tilejit-" + std::to_string(getpid()) + "-" + std::to_string(attempt));
    descriptor =
        ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor >= 0)
      temporary = std::move(name);
    else if (errno != EEXIST)
      return failWithErrno();
  }
  if (exists && fchmod(descriptor, existing.st_mode & ACCESSPERMS) != 0)
    return failWithErrno();
  return {};
}

Status OutputFile::write(std::string_view bytes) {
  TILEJIT_TRY(open());
  while (!bytes.empty()) {
    ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0)
      bytes.remove_prefix(written);
    else if (errno != EINTR)
      return failWithErrno();
  }
  return {};
}

Status OutputFile::commit() {
  TILEJIT_TRY(open());
  if (close(std::exchange(descriptor, -1)) != 0)
    return failWithErrno();
  if (!temporary.empty() && rename(temporary.c_str(), target.c_str()) != 0)
    return failWithErrno();
  temporary.clear();
  return {};
}

Status OutputFile::failWithErrno() const {
  std::string reason = std::strerror(errno);
  return Status::error("cannot write '" + path + "': " + reason);
}

bool namesStandardOutput(const std::string &path) {
  return path == "-" || getNamedDescriptor(followLinks(path)) == STDOUT_FILENO;
}

Status writeFile(const std::string &path, std::string_view contents) {
  Result<OutputFile> file = OutputFile::create(path);
  if (!file.ok())
    return file.status();
  Status status = file->write(contents);
  return status.ok() ? file->commit() : status;
}

} // namespace tilejit::host
