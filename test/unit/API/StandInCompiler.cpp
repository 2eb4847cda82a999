//===- StandInCompiler.cpp - A compiler that obeys the test ---------------===//

#include "StandInCompiler.h"

#include "tile/Runtime/Errors.h"

#include <mutex>

using namespace tilejit;
using namespace tilejit::runtime;
using namespace tilejit::test;
using compiler::Request;
using compiler::Source;
using enum ElementType;

StandInCompiler tilejit::test::standIn;
static std::mutex standInMutex;

struct Source::Impl {
  std::vector<Signature> signatures{
      {"rows",
       {viewParam("a", F32, standIn.rank, /*isWritten=*/true)},
       {{"T", {128, 64, 32}}}}};
  std::vector<unsigned> readParams =
      std::vector<unsigned>(standIn.readsItsView);
};

Source::Source(std::unique_ptr<Impl> impl) : impl(std::move(impl)) {}
Source::~Source() = default;

Result<std::shared_ptr<Source>> Source::parse(std::string_view,
                                              std::string_view) {
  return std::shared_ptr<Source>(new Source(std::make_unique<Impl>()));
}

const std::vector<Signature> &Source::getSignatures() const {
  return impl->signatures;
}

const std::vector<unsigned> &Source::getReadParams(size_t) const {
  return impl->readParams;
}

Status Source::checkSettings(size_t, const Settings &) const { return {}; }

Status Source::interpret(size_t, const Settings &, const BoundArguments &,
                         const std::optional<Grid> &,
                         const compiler::Printer &) const {
  return fail("the stand-in compiler does not interpret");
}

static int64_t getTile(const Request &request) {
  return request.settings.contains("T") ? request.settings.at("T") : 128;
}

static HostExpr countTiles(const Request &request) {
  return HostExpr::binary(HostExpr::Op::CeilDivS, HostExpr::extent(0, 0),
                          getTile(request));
}

std::vector<Candidate>
Source::estimate(Request request, std::span<const Settings> choices) const {
  std::scoped_lock lock(standInMutex);
  ++standIn.numEstimates;
  std::vector<Candidate> candidates;
  for (const Settings &settings : choices) {
    request.settings = settings;
    candidates.push_back(
        {settings, countTiles(request) * (getTile(request) + 8)});
  }
  return candidates;
}

Result<compiler::Output> Source::compile(const Request &request) const {
  std::scoped_lock lock(standInMutex);
  if (standIn.isOutOfMemory)
    throw std::bad_alloc();
  standIn.requests.push_back(request);
  if (standIn.failingTiles.contains(getTile(request)))
    return fail("tile ", getTile(request), " does not fit");
  if (standIn.isFixed && !request.useTensorMaps)
    return fail("it is written with tensor maps");

  LaunchRecord record{
      .entry = "rows",
      .target = request.target,
      .signature = impl->signatures.front(),
      .facts = standIn.isFixed ? std::vector{ParamFacts{.divisor = 16}}
                               : request.facts,
      .constants = {{"T", getTile(request)}},
      .grid = {countTiles(request)},
      .threadsPerBlock = static_cast<uint32_t>(getTile(request)),
      .blocksPerMultiprocessor = 1};
  if (auto stages = request.settings.find("schedule.stages");
      stages != request.settings.end())
    record.sharedBytes = stages->second * StandInCompiler::bytesPerStage;
  if (request.useTensorMaps && standIn.rank == 2)
    record.tensorMaps = {{0,
                          F32,
                          {HostExpr::extent(0, 1), HostExpr::extent(0, 0)},
                          {HostExpr::stride(0, 0)},
                          {4, 8}}};
  compiler::Output output{request.format == Format::PTX ? getEmptyPTX(record)
                                                        : record.toJSON(),
                          record,
                          {"a remark", "another"}};
  if (standIn.adjust)
    standIn.adjust(output);
  return output;
}
