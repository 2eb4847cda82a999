//===- MemoryTest.cpp - Bounds, alignment and races -----------------------===//

#include "TestKernel.h"

#include <sys/mman.h>

namespace tilejit::sim {

namespace {

using enum ErrorKind;

TEST(Memory, ReportGivesTheLinesTheThreadAndTheNumbers) {
  TestKernel kernel(".loc 1 7 3\nld.global.u32 %r0, [%mine+16264];");
  kernel.declarations = ".file 1 \"gr\\303\\274n.mlir\"";
  EXPECT_TRUE(kernel.reports(
      OutOfBounds,
      {"test.ptx:11: out of bounds: access of 4 bytes",
       "offset 16384 of data, which has 16384 bytes",
       "thread (30,0,0) of block (0,0,0)",
       "line 11 (grün.mlir:7:3): `ld.global.u32 %r0, [%mine+16264]`"}));
  EXPECT_EQ(kernel.run().error().line, TestKernel::firstLine + 1);
}

TEST(Memory, AnOverlappingLaunchWaitsBeforeItTouchesGlobalMemory) {
  TestKernel kernel("griddepcontrol.launch_dependents;\n"
                    "ld.global.u32 %r0, [%mine];");
  EXPECT_TRUE(kernel.isClean());
  kernel.launch.overlapsPrevious = true;
  EXPECT_TRUE(kernel.reports(Race, {"the kernel before may still run"}));
  kernel.body = edit(kernel.body, "launch_dependents", "wait");
  EXPECT_TRUE(kernel.isClean());
}

TEST(Memory, EverySpaceHasBounds) {
  EXPECT_TRUE(TestKernel("st.global.u8 [%data-1], 0;")
                  .reports(OutOfBounds, {"offset -1 of data"}));
  EXPECT_TRUE(TestKernel("ld.u32 %r0, [0];")
                  .reports(OutOfBounds, {"near no allocation"}));
  EXPECT_TRUE(
      TestKernel("st.shared.u32 [%smem+16384], 0;")
          .reports(OutOfBounds, {"dynamic+16384", "block's 16384 bytes"}));
  EXPECT_TRUE(TestKernel("st.shared.u32 [%smem-4], 0;")
                  .reports(OutOfBounds, {"0x3fc"}));
  EXPECT_TRUE(TestKernel(".local .u32 x; ld.local.u32 %r0, [x+4];")
                  .reports(OutOfBounds, {"offset 4 of the 4 bytes of local"}));
  EXPECT_TRUE(TestKernel("ld.param.u32 %r0, [map+128];")
                  .reports(OutOfBounds, {"192 bytes of parameter"}));
}

TEST(Memory, AccessesNeedTheirNaturalAlignment) {
  EXPECT_TRUE(TestKernel("ld.global.v4.u32 {%r0,%r1,%r2,%r3}, [%data+8];")
                  .reports(Misaligned, {"multiple of 16, but is 8 past"}));
  EXPECT_TRUE(TestKernel("st.shared.u16 [%smem+1], 0;")
                  .reports(Misaligned, {"dynamic+1", "multiple of 2"}));
  EXPECT_TRUE(
      TestKernel("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%smem+8];")
          .reports(Misaligned, {"multiple of 16"}));
  EXPECT_TRUE(TestKernel("mbarrier.init.shared.b64 [%smem+4], 1;")
                  .reports(Misaligned, {"multiple of 8"}));
}

TEST(Memory, DisabledLanesAccessNothing) {
  EXPECT_TRUE(
      TestKernel("@!%warp0 ld.global.u32 %r0, [1];"
                 "@%first cp.async.ca.shared.global [%smem], [0], 4, 0;")
          .isClean());
}

TEST(Memory, ParametersAreReadOnly) {
  EXPECT_TRUE(
      TestKernel("st.u32 [%map], 0;").reports(InvalidOperand, {"read-only"}));
}

TEST(Memory, HugeMappingCostsOnlyWhatIsTouched) {
  constexpr size_t size = size_t{1} << 36;
  void *base = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(base, MAP_FAILED);
  TestKernel kernel(
      "mad.wide.u32 %rd0, %t, 0x80000000, %data; st.global.u32 [%rd0], %t;");
  Result<Module> module = Module::parse(kernel.text());
  kernel.launch.parameters = {bytesOf(base), bytesOf(kernel.map)};
  kernel.launch.allocations = {{base, size, "sparse"}};
  EXPECT_TRUE(module->run(kernel.launch));
  EXPECT_EQ(static_cast<uint32_t *>(base)[size_t{31} << 29], 31U);
  munmap(base, size);
}

TEST(Memory, UnwrittenSharedBytesAreFoundSingly) {
  EXPECT_TRUE(
      TestKernel(
          "@%first st.shared.u16 [%smem], 1; @%first st.shared.u8 [%smem+3], 1;"
          "@%first ld.shared.u32 %r0, [%smem];")
          .reports(Uninitialized, {"dynamic+2"}));
}

TEST(Memory, SharedMemoryDoesNotOutliveItsBlock) {
  TestKernel kernel("mov.u32 %r0, %ctaid.x; setp.eq.u32 %p0, %r0, 0; @%p0 "
                    "st.shared.u32 [%smem], 1;"
                    "bar.sync 0; ld.shared.u32 %r0, [%smem];");
  kernel.launch.grid = {2};
  EXPECT_TRUE(kernel.reports(Uninitialized, {"block (1,0,0)"}));
}

/// Each thread writes its word and then reads that of thread `%t ^ distance`.
std::string exchange(unsigned distance, const std::string &between) {
  return "mad.lo.u32 %r0, %t, 4, %smem; st.shared.u32 [%r0], -1; bar.sync 0;\n"
         "st.shared.u32 [%r0], %t;\n" +
         between + "\nxor.b32 %r1, %r0, " + std::to_string(4 * distance) +
         "; ld.shared.u32 %r2, [%r1];";
}

TEST(Races, WarpsNeedABarrier) {
  EXPECT_TRUE(TestKernel(exchange(32, "bar.sync 0;"), 64).isClean());
  EXPECT_TRUE(
      TestKernel(exchange(32, "bar.warp.sync -1;"), 64)
          .reports(Race, {"is not ordered after the", "line 11", "line 13"}));
}

TEST(Races, LanesOfOneWarpNeedOneToo) {
  EXPECT_TRUE(TestKernel(exchange(1, "bar.warp.sync -1;")).isClean());
  EXPECT_TRUE(
      TestKernel(exchange(1, "shfl.sync.idx.b32 %r3, %t, 0, 31, -1;"))
          .reports(Race, {"in thread (0,0,0)", "write is by thread (1,0,0)"}));
}

TEST(Races, WarpBarrierOrdersOnlyItsMembers) {
  std::string halves = "setp.lt.u32 %p0, %t, 16; selp.b32 %r3, 0xFFFF, "
                       "0xFFFF0000, %p0; bar.warp.sync %r3;";
  EXPECT_TRUE(TestKernel(exchange(8, halves)).isClean());
  EXPECT_TRUE(
      TestKernel(exchange(16, halves)).reports(Race, {"thread (16,0,0)"}));
}

TEST(Races, LanesMayMeetAtDifferentBarrierInstructions) {
  for (std::string barrier : {"bar.warp.sync -1;", "barrier.sync 0;"})
    EXPECT_TRUE(
        TestKernel(exchange(1, "@%first bra other;" + barrier +
                                   "bra end; other:" + barrier + "end:"))
            .isClean());
}

TEST(Races, NamedBarrierOrdersOnlyItsWarps) {
  std::string pairs =
      "shr.u32 %r3, %t, 6; add.u32 %r3, %r3, 1; bar.sync %r3, 64;";
  EXPECT_TRUE(TestKernel(exchange(32, pairs), 128).isClean());
  EXPECT_TRUE(TestKernel(exchange(64, pairs), 128).reports(Race, {}));
}

TEST(Races, ArriveDoesNotAcquire) {
  EXPECT_TRUE(
      TestKernel(
          exchange(32, "@%warp0 bar.arrive 1, 64; @!%warp0 bar.sync 1, 64;"),
          64)
          .reports(Race, {"line 13"}));
}

TEST(Races, WriteWaitsForEveryReader) {
  std::string code = "@%first st.shared.u32 [%smem], 1; bar.sync 0; "
                     "ld.shared.u32 %r0, [%smem];"
                     "setp.lt.u32 %p0, %w, 2; @%p0 bar.sync 1, 64; @%first "
                     "st.shared.u32 [%smem], 2;";
  EXPECT_TRUE(TestKernel(code, 64).isClean());
  EXPECT_TRUE(TestKernel(code, 96).reports(Race, {}));
}

TEST(Races, NeighbouringBytesAndEqualValuesDoNotRace) {
  EXPECT_TRUE(TestKernel("add.u32 %r0, %smem, %t; st.shared.u8 [%r0], %t;", 64)
                  .isClean());
  EXPECT_TRUE(TestKernel("st.shared.u32 [%smem], 5;", 64).isClean());
  EXPECT_TRUE(TestKernel("st.shared.u32 [%smem], %w;", 64)
                  .reports(Race, {"this write", "after the write"}));
}

TEST(Races, AtomicsRaceOnlyWithPlainAccesses) {
  std::string code = "@%first st.shared.u32 [%smem], 0; bar.sync 0; "
                     "red.shared.add.u32 [%smem], 1;";
  EXPECT_TRUE(TestKernel(code, 64).isClean());
  EXPECT_TRUE(TestKernel(code + "@%first ld.shared.u32 %r0, [%smem];", 64)
                  .reports(Race, {"atomic update"}));
}

TEST(Races, FlagPublishesDataOnlyWithReleaseAndAcquire) {
  std::string code = R"(
    @%first st.shared.u32 [%smem], 0; bar.sync 0;
    @%first st.shared.u32 [%smem+4], 7;
    @%first st.release.cta.shared.u32 [%smem], 1;
    @%warp0 exit;
  spin: ld.acquire.cta.shared.u32 %r0, [%smem]; setp.eq.u32 %p0, %r0, 0; @%p0 bra spin;
    ld.shared.u32 %r1, [%smem+4];)";
  EXPECT_TRUE(TestKernel(code, 64).isClean());
  EXPECT_TRUE(TestKernel(edit(code, "release", "relaxed"), 64)
                  .reports(Race, {"dynamic+4"}));
  EXPECT_TRUE(TestKernel(edit(code, "acquire", "relaxed"), 64)
                  .reports(Race, {"dynamic+4"}));
}

TEST(Races, ClusterBarrierOrdersRemoteAccesses) {
  std::string code = R"(
    mov.u32 %r0, %cluster_ctarank; st.shared.u32 [%smem], %r0;
    barrier.cluster.arrive.release; barrier.cluster.wait;
    xor.b32 %r0, %r0, 1; mapa.shared::cluster.u32 %r1, %smem, %r0; ld.shared::cluster.u32 %r2, [%r1];
    mad.wide.u32 %rd0, %r0, 4, %data; st.global.u32 [%rd0+400], %r2;
    barrier.cluster.arrive.relaxed; barrier.cluster.wait.acquire;)";
  TestKernel kernel(code);
  kernel.launch.grid = *(kernel.launch.cluster = Dim3{2});
  EXPECT_TRUE(kernel.isClean());
  EXPECT_THAT(std::span(kernel.data).subspan(100, 2),
              testing::ElementsAre(0, 1));
  kernel.body = edit(code, "release", "relaxed");
  EXPECT_TRUE(kernel.reports(Race, {"(dynamic+0) of block"}));
  kernel.body =
      edit(code,
           "barrier.cluster.arrive.relaxed; barrier.cluster.wait.acquire;", "");
  EXPECT_TRUE(kernel.reports(OutOfBounds, {"which has exited"}));
}

} // namespace

} // namespace tilejit::sim
