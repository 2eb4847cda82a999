//===- GPUArguments.cpp - A copy of the arguments on the GPU --------------===//

#include "GPUArguments.h"

#include "tile/Runtime/Errors.h"

#include <bit>

namespace tilejit::tools {

using runtime::Driver;

/// The parts of a buffer to copy: all of it, or the elements of a sparse one.
static std::vector<std::span<std::byte>> getPieces(const host::Array &array) {
  if (array.getBuffer().empty())
    return {};
  if (!array.isSparse())
    return {array.getBuffer()};
  std::vector<std::span<std::byte>> pieces;
  size_t bytes = runtime::getByteSize(array.getType());
  array.forEachElement([&](std::byte *element) {
    if (!pieces.empty() && std::to_address(pieces.back().end()) == element)
      pieces.back() = {pieces.back().data(), element + bytes};
    else
      pieces.emplace_back(element, bytes);
  });
  return pieces;
}

static CUdeviceptr translate(const std::byte *address, const host::Array &array,
                             CUdeviceptr buffer) {
  return buffer + (address - array.getBuffer().data());
}

static Status copyToGPU(const Driver &driver, const host::Array &array,
                        CUdeviceptr &buffer) {
  // The driver refuses a size of 0.
  size_t bytes = std::max<size_t>(array.getBuffer().size(), 1);
  TILEJIT_TRY(driver.check(
      driver.cuMemAlloc(&buffer, bytes),
      runtime::concat("allocate ", bytes, " bytes on the GPU").c_str()));
  for (std::span<std::byte> piece : getPieces(array))
    TILEJIT_TRY(
        driver.check(driver.cuMemcpyHtoD(translate(piece.data(), array, buffer),
                                         piece.data(), piece.size()),
                     "copy an argument to the GPU"));
  return {};
}

Result<std::vector<Argument>> GPUArguments::upload() {
  std::vector<Argument> arguments = list.getArguments();
  for (size_t position = 0; position < list.size(); ++position) {
    const host::Array *array = list.getArray(position);
    if (!array)
      continue;
    CUdeviceptr &buffer = buffers[list.getOwner(position)];
    if (buffer == 0)
      TILEJIT_TRY(copyToGPU(gpu.getDriver(), *array, buffer));
    View &view = std::get<View>(arguments[position]);
    view.data =
        std::bit_cast<void *>(translate(array->getData(), *array, buffer));
    view.memory = Memory::Device;
  }
  return arguments;
}

Status GPUArguments::download() const {
  const Driver &driver = gpu.getDriver();
  CUresult result = driver.cuCtxSynchronize();
  if (result == CUDA_ERROR_ASSERT)
    return runtime::fail("an assertion failed on the GPU; the driver has "
                         "printed its message and line");
  TILEJIT_TRY(driver.check(result, "finish the kernel"));
  for (size_t position = 0; position < list.size(); ++position) {
    if (buffers[position] == 0)
      continue;
    const host::Array &array = *list.getArray(position);
    for (std::span<std::byte> piece : getPieces(array))
      TILEJIT_TRY(driver.check(
          driver.cuMemcpyDtoH(piece.data(),
                              translate(piece.data(), array, buffers[position]),
                              piece.size()),
          "copy an argument from the GPU"));
  }
  return {};
}

GPUArguments::~GPUArguments() {
  for (CUdeviceptr buffer : buffers)
    if (buffer != 0)
      gpu.getDriver().cuMemFree(buffer);
}

} // namespace tilejit::tools
