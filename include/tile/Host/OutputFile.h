//===- OutputFile.h - Writing a file whole or not at all --------*- C++ -*-===//

#ifndef TILE_HOST_OUTPUTFILE_H
#define TILE_HOST_OUTPUTFILE_H

#include "tilejit/Status.h"

#include <string_view>

namespace tilejit::host {

/// Collects output in a temporary file, which `commit` renames into place.
/// Until then an existing file is untouched, and destruction leaves no trace.
/// Symbolic links are followed. Devices, pipes, "/dev/stdout" and "-" (standard
/// output) cannot be replaced, and are written directly.
class OutputFile {
public:
  /// Fails if `path` cannot be written. The temporary file appears only with
  /// the first write, so a process that is killed before then leaves none.
  static Result<OutputFile> create(const std::string &path);

  OutputFile(OutputFile &&other) noexcept;
  OutputFile &operator=(OutputFile &&) = delete;
  ~OutputFile();

  Status write(std::string_view bytes);
  Status commit();

private:
  explicit OutputFile(std::string path) : path(std::move(path)) {}
  /// Does nothing if the file is open.
  Status open();
  void discard();
  Status failWithErrno() const;

  /// As the user spelled it, and with links resolved.
  std::string path, target;
  /// Empty if output goes to the target directly.
  std::string temporary;
  int descriptor = -1;
};

/// Whether `path` is "-", "/dev/stdout" or another name of that descriptor.
bool namesStandardOutput(const std::string &path);

/// Creates, writes and commits an OutputFile.
Status writeFile(const std::string &path, std::string_view contents);

} // namespace tilejit::host

#endif // TILE_HOST_OUTPUTFILE_H
