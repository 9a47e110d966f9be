// LLVM's OpenMPIRBuilder emitting the directive of main.rs, from the entries that Clang 22 makes
// for it. It is given finished entries and no names, so it does less than omp-map does.
//
// Usage: ir_builder MODULES DIRECTIVES. Prints the nanoseconds spent on the directives of that many
// modules, without the time to make and drop the modules and their empty functions.
#include "llvm/Frontend/OpenMP/OMPIRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"

#include <chrono>

using namespace llvm;
using Flags = omp::OpenMPOffloadMappingFlags;
using Clock = std::chrono::steady_clock;

// With `struct S { int a; double b, unlisted; double *p; long c; }` and parameters `s, x, n`:
//   target enter data map(to: s->a, s->b, s->p[0:n], s->c, x[0:n])
static void emitDirective(OpenMPIRBuilder &OMP, Function &F) {
  IRBuilder<> &B = OMP.Builder;
  B.SetInsertPoint(&F.getEntryBlock());
  OpenMPIRBuilder::InsertPointTy Start = B.saveIP();
  Value *S = F.getArg(0), *X = F.getArg(1), *N = F.getArg(2);

  OpenMPIRBuilder::MapInfosTy Entries;
  auto Add = [&](Value *Base, Value *Begin, Value *Size, Flags Type) {
    Entries.BasePointers.push_back(Base);
    Entries.Pointers.push_back(Begin);
    Entries.Sizes.push_back(Size);
    Entries.Types.push_back(Type);
    Entries.DevicePointers.push_back(OpenMPIRBuilder::DeviceInfoTy::None);
  };
  auto Describe = [&](OpenMPIRBuilder::InsertPointTy) -> OpenMPIRBuilder::MapInfosTy & {
    auto Field = [&](unsigned Offset) { return B.CreateConstGEP1_32(B.getInt8Ty(), S, Offset); };
    Flags Member = Flags::OMP_MAP_TO | OMP.getMemberOfFlag(0);
    Value *Bytes = B.CreateMul(N, B.getInt64(8));
    Value *Pointer = Field(24), *Pointee = B.CreateLoad(B.getPtrTy(), Pointer);
    Add(S, S, B.getInt64(40), Flags::OMP_MAP_NONE);
    Add(S, S, B.getInt64(4), Member);
    Add(S, Field(8), B.getInt64(8), Member);
    Add(S, Field(32), B.getInt64(8), Member);
    Add(Pointee, Pointee, Bytes, Flags::OMP_MAP_TO);
    Add(Pointer, Pointee, B.getInt64(8), Flags::OMP_MAP_ATTACH);
    Add(X, X, Bytes, Flags::OMP_MAP_TO);
    return Entries;
  };
  auto NoMapper = [](unsigned) -> Expected<Function *> { return nullptr; };

  OpenMPIRBuilder::TargetDataInfo Info(false, true);
  omp::RuntimeFunction Call = omp::OMPRTL___tgt_target_data_begin_mapper;
  B.restoreIP(cantFail(OMP.createTargetData({Start, DebugLoc()}, Start, Start, B.getInt64(-1),
                                            nullptr, Info, Describe, NoMapper, &Call)));
  B.CreateRetVoid();
}

int main(int Count, char **Arguments) {
  if (Count != 3)
    return 2;
  long Modules = atol(Arguments[1]), Directives = atol(Arguments[2]);
  std::chrono::nanoseconds Total{};

  for (long Round = 0; Round < Modules; Round++) {
    LLVMContext Context;
    Module M("bench", Context);
    M.setTargetTriple(Triple("x86_64-unknown-linux-gnu"));
    OpenMPIRBuilder OMP(M);
    OMP.Config.setIsTargetDevice(false);
    OMP.initialize();

    Type *Ptr = OMP.Builder.getPtrTy();
    auto *Signature = FunctionType::get(OMP.Builder.getVoidTy(), {Ptr, Ptr, OMP.Int64}, false);
    std::vector<Function *> Functions;
    for (long Index = 0; Index < Directives; Index++) {
      Functions.push_back(Function::Create(Signature, Function::ExternalLinkage, "f", M));
      BasicBlock::Create(Context, "entry", Functions.back());
    }

    Clock::time_point Start = Clock::now();
    for (Function *F : Functions)
      emitDirective(OMP, *F);
    Total += Clock::now() - Start;

    if (Round == 0 && verifyModule(M, &errs()))
      return 1;
  }
  outs() << Total.count() << "\n";
}
