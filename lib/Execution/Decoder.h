//===- Decoder.h - From ops to steps ----------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef KILN_LIB_EXECUTION_DECODER_H
#define KILN_LIB_EXECUTION_DECODER_H

#include "Elements.h"
#include "Program.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/CallInterfaces.h"

namespace mlir {
class CFGLoop;
} // namespace mlir

namespace kiln::exec {

/// Builds a `Program`. It decodes what Triton IR and SIMT IR have in common:
/// constants, `arith`, `math`, control flow and calls. A subclass adds its
/// dialect's ops.
///
/// A step that only computes writes all lanes of its result. That is harmless,
/// since an inactive lane's operands are as they were when it last needed the
/// result. Any other step must leave inactive lanes alone.
class Decoder {
public:
  explicit Decoder(unsigned lanes) { program.lanes = lanes; }
  virtual ~Decoder() = default;

  /// Decodes `region` as the whole program. The caller fills the slots of its
  /// arguments and of the values that it uses from outside, and finds what it
  /// returns in `getResults()`.
  mlir::LogicalResult decodeProgram(mlir::Region &region,
                                    mlir::TypeRange resultTypes = {});

  const Program &getProgram() const { return program; }
  llvm::ArrayRef<Slot> getResults() const { return results; }

  /// Where `value` is. It gets a new place if it has none.
  Slot getSlot(mlir::Value value);
  llvm::SmallVector<Slot> getSlots(mlir::ValueRange values);
  /// The same for an optional operand.
  std::optional<Slot> getOptionalSlot(mlir::Value value);

  /// How many rows a value of `type` takes.
  virtual size_t getRows(mlir::Type type) const;
  size_t getWords(mlir::Type type) const {
    return getRows(type) * program.lanes;
  }

protected:
  /// Decodes an op that this class does not know, or refuses it.
  virtual mlir::LogicalResult decodeOther(mlir::Operation *op) = 0;

  /// Appends the steps for `region`, which leave what it returns in `results`.
  mlir::LogicalResult decodeRegion(mlir::Region &region,
                                   llvm::ArrayRef<Slot> results);

  /// Appends a step, for the op that is being decoded. `run` takes the frame
  /// and may return a `Status`.
  template <typename Run>
  void emit(Run run) {
    if constexpr (std::is_void_v<std::invoke_result_t<Run, Frame &>>)
      emit([run = std::move(run)](Frame &frame) mutable {
        run(frame);
        return Status::Running;
      });
    else
      program.steps.push_back({currentOp, std::move(run), 0, std::nullopt});
  }

  /// Computes `result` from `operands`, repeating those that are scalars.
  /// Refuses the op if `function` is null.
  mlir::LogicalResult emitElementwise(mlir::Value result,
                                      mlir::ValueRange operands,
                                      ElementFunction function);

  /// Computes `result` by the libdevice function `name` of its op's operands.
  mlir::LogicalResult emitLibdeviceCall(mlir::OpResult result,
                                        llvm::StringRef name);

  /// The slot of each special register, such as `%tid.x`, by name.
  using SpecialRegisters = llvm::ArrayRef<std::pair<std::string, Slot>>;

  /// Runs `text` once for each `pack` elements of the operands of `op`, with
  /// those that are narrower than 32 bits sharing registers. If `pack` is zero
  /// it runs once, and each value is one register.
  mlir::LogicalResult emitInlineAssembly(mlir::Operation *op,
                                         llvm::StringRef text,
                                         llvm::StringRef constraints,
                                         unsigned pack,
                                         SpecialRegisters special = {});

  /// Defines `result` as copies of the given rows.
  mlir::LogicalResult emitRows(mlir::Value result, std::vector<Slot> rows);
  /// The rows of `values`, one after the other.
  std::vector<Slot> listRows(mlir::ValueRange values);

  /// Alternates between the rows of `even` and `odd`, and the inverse.
  mlir::LogicalResult emitInterleaved(mlir::Value result, mlir::Value even,
                                      mlir::Value odd);
  mlir::LogicalResult emitDeinterleaved(mlir::Value even, mlir::Value odd,
                                        mlir::Value source);

  /// Defines `result` as having the same words as `source`.
  mlir::LogicalResult alias(mlir::Value result, mlir::Value source);

  /// Defines `result` by one word for each row, or one word for all of them.
  mlir::LogicalResult defineConstant(mlir::Value result,
                                     llvm::ArrayRef<Word> words);

  /// Fills `rows` rows at `slot` with a number, or with dense elements.
  mlir::LogicalResult decodeConstant(Slot slot, size_t rows,
                                     mlir::Attribute value);

  /// Makes `value` stand for the words at `slot`.
  void bind(mlir::Value value, Slot slot) { slots[value] = slot; }

  /// Appends a step that sets `count` words at `result`.
  void emitFunction(Slot result, llvm::ArrayRef<Slot> operands, size_t count,
                    ElementFunction function);

  Slot allocate(size_t rows);
  unsigned getLanes() const { return program.lanes; }

  /// The callees that are being decoded in place of their calls.
  llvm::SmallVector<mlir::Operation *> callStack;

private:
  using Label = unsigned;
  struct RegionState;

  Label createLabel();
  void place(Label label);
  void emitBranch(Label target, std::optional<Slot> unless = std::nullopt);
  void emitMoves(llvm::ArrayRef<Slot> to, mlir::ValueRange from);
  llvm::SmallVector<Slot> define(mlir::ValueRange values);
  mlir::LogicalResult checkTypes(mlir::Operation *op, mlir::TypeRange types);

  mlir::LogicalResult decodeBlocks(RegionState &state, mlir::CFGLoop *loop);
  mlir::LogicalResult decodeBody(mlir::Block &block);
  mlir::LogicalResult decodeTerminator(mlir::Operation *op, RegionState &state);
  mlir::LogicalResult decodeOp(mlir::Operation *op);
  void setConstant(Slot slot, size_t rows, llvm::ArrayRef<Word> words);
  mlir::LogicalResult decodeConstant(mlir::Value result, mlir::Attribute value);
  mlir::LogicalResult decode(mlir::scf::IfOp op);
  mlir::LogicalResult decode(mlir::scf::ForOp op);
  mlir::LogicalResult decode(mlir::scf::WhileOp op);
  mlir::LogicalResult decode(mlir::scf::IndexSwitchOp op);
  mlir::LogicalResult decode(mlir::CallOpInterface op);
  void emitBranchUnlessEqual(Label target, Slot value, Word expected);

  Program program;
  llvm::DenseMap<mlir::Value, Slot> slots;
  llvm::SmallVector<Slot> results;
  mlir::Operation *currentOp = nullptr;
};

} // namespace kiln::exec

#endif // KILN_LIB_EXECUTION_DECODER_H
