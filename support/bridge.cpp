// Adapts the rows of bridge.h to MLIR's C++ classes.
#include "support/bridge.h"
#include "support/stack.h"

#include "lld/Common/Driver.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/ExtensibleDialect.h"
#include "mlir/IR/Threading.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/thread.h"

#include <fcntl.h>
#include <mutex>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

using namespace mlir;

namespace {

const char *nameOf(const char *name) { return name; }
template <typename Field> const char *nameOf(const Field &field) { return field.name; }

template <typename Field> ArrayRef<Field> listed(const Field (&fields)[MAX_FIELDS]) {
  return ArrayRef(fields).take_while([](const Field &field) { return nameOf(field) != nullptr; });
}

template <typename Field> int positionOf(const Field (&fields)[MAX_FIELDS], StringRef name) {
  for (auto [position, field] : llvm::enumerate(listed(fields)))
    if (name == nameOf(field))
      return static_cast<int>(position);
  return -1;
}

SmallVector<int32_t> groupSizes(const OpDef *def, Operation *op) {
  if (const char *name = bridge_group_sizes(def)) {
    auto sizes = op->getAttrOfType<DenseI32ArrayAttr>(name);
    return sizes ? llvm::to_vector(sizes.asArrayRef()) : SmallVector<int32_t>();
  }
  auto groups = listed(def->operands);
  auto spare = static_cast<int32_t>(op->getNumOperands() + 1 - groups.size());
  return llvm::map_to_vector(groups, [&](ValueField group) { return group.arity ? spare : 1; });
}

OperandRange operandGroup(const OpDef *def, Operation *op, int group) {
  auto sizes = groupSizes(def, op);
  return op->getOperands().slice(llvm::sum_of(ArrayRef(sizes).take_front(group)), sizes[group]);
}

LogicalResult verifyValues(Operation *op, const ValueField &field, TypeRange types) {
  if (field.arity != VARIADIC && (types.size() > 1 || (types.empty() && field.arity == EXACTLY_ONE)))
    return op->emitOpError() << "takes one '" << field.name << "', but has " << types.size();
  for (Type type : types)
    if (field.type->implied ? type != unwrap(field.type->implied(wrap(op->getContext())))
                            : field.type->accepts && !field.type->accepts(wrap(type)))
      return op->emitOpError() << "'" << field.name << "' must be " << field.type->description << ", but is "
                               << type;
  return success();
}

LogicalResult verifyAttributes(ArrayRef<AttributeField> fields, DictionaryAttr values,
                               function_ref<InFlightDiagnostic()> error) {
  for (const AttributeField &field : fields) {
    Attribute value = values.get(field.name);
    if (value ? !field.rule->accepts(wrap(value)) : field.arity == EXACTLY_ONE)
      return error() << "'" << field.name << "' must be " << field.rule->description;
  }
  return success();
}

// One word of an op's syntax.
struct Word {
  enum Kind : uint8_t {
    Literal,
    Field,
    Types,
    BareType,
    Affine,
    Dictionary,
    KeywordDictionary
  } kind = Literal;
  StringRef text, lead; // `lead` announces an optional word
  bool optional = false;

  explicit Word(StringRef word) : text(word) {
    if (word.contains('?')) {
      std::tie(lead, text) = word.split('?');
      optional = true;
    }
    if (text == "{attr-dict}")
      kind = Dictionary;
    else if (text == "attr-dict")
      kind = KeywordDictionary;
    else if (text.consume_front("type($"))
      kind = Types;
    else if (text.consume_front("bare($"))
      kind = BareType;
    else if (text.consume_front("affine($"))
      kind = Affine;
    else if (text.consume_front("$"))
      kind = Field;
    if (kind != Literal)
      text.consume_back(")");
  }

  bool isOfTypes() const { return kind == Types || kind == BareType; }
  bool printsOwnSpace() const { return kind == Dictionary || kind == KeywordDictionary; }
};

// Each bridged dialect is known by the address of its number's slot.
alignas(8) constexpr int64_t dialectSlots[MAX_DIALECTS] = {};

TypeID idOfDialect(int number) { return TypeID::getFromOpaquePointer(&dialectSlots[number]); }

bool isBridged(const Dialect &dialect) {
  return llvm::any_of(llvm::seq<int>(MAX_DIALECTS),
                      [&](int number) { return dialect.getTypeID() == idOfDialect(number); });
}

// It has one type at the most.
struct DialectWithType : ExtensibleDialect {
  const TypeDef *typeDef = nullptr;

  DialectWithType(const DialectDef *def, MLIRContext *context)
      : ExtensibleDialect(def->name, context, idOfDialect(def->number)), typeDef(def->type) {}
  Type parseBareType(AsmParser &in) const;
  void printBareType(Type type, AsmPrinter &out) const;
};

const DialectWithType &dialectOf(OperationName name) {
  return *static_cast<DialectWithType *>(name.getDialect());
}

ParseResult parseTypePart(TypePart part, AsmParser &in, SmallVectorImpl<Attribute> &parts) {
  SmallVector<int64_t> numbers;
  Type element;
  if (part == TYPE_ELEMENT) {
    if (in.parseType(element))
      return failure();
    parts.push_back(TypeAttr::get(element));
    return success();
  }
  bool isPresent = part == TYPE_EXTENTS || succeeded(in.parseOptionalComma());
  if (isPresent &&
      in.parseDimensionList(numbers, /*allowDynamic=*/true, /*withTrailingX=*/part == TYPE_EXTENTS))
    return failure();
  parts.push_back(in.getBuilder().getDenseI64ArrayAttr(numbers));
  return success();
}

ArrayRef<TypePart> partsOf(const TypeDef *def) {
  return ArrayRef(def->parts).take_while([](TypePart part) { return part != NO_PART; });
}

// After the opening bracket.
Type DialectWithType::parseBareType(AsmParser &in) const {
  SmallVector<Attribute> parts;
  SMLoc start = in.getCurrentLocation();
  for (TypePart part : partsOf(typeDef))
    if (parseTypePart(part, in, parts))
      return {};
  if (in.parseGreater())
    return {};
  return DynamicType::getChecked([&] { return in.emitError(start); }, lookupTypeDefinition(typeDef->name),
                                 parts);
}

void DialectWithType::printBareType(Type type, AsmPrinter &out) const {
  out << '<';
  for (auto [part, value] : llvm::zip(partsOf(typeDef), cast<DynamicType>(type).getParams())) {
    if (part == TYPE_ELEMENT) {
      out << cast<TypeAttr>(value).getValue();
    } else if (auto numbers = cast<DenseI64ArrayAttr>(value); !numbers.empty()) {
      out << (part == TYPE_NUMBERS ? ", " : "");
      out.printDimensionList(numbers);
      out << (part == TYPE_EXTENTS ? "x" : "");
    }
  }
  out << '>';
}

SmallVector<Word> wordsOf(const OpDef *def) {
  return llvm::map_to_vector(llvm::split(def->syntax, ' '), [](StringRef word) { return Word(word); });
}

class Parser {
public:
  Parser(const OpDef *def, OpAsmParser &parser, OperationState &state) : def(def), in(parser), state(state) {}

  ParseResult parse() {
    SMLoc start = in.getCurrentLocation();
    for (const Word &word : wordsOf(def)) {
      if (word.optional && word.lead.empty()) {
        if (succeeded(in.parseOptionalKeyword(word.text)))
          state.addAttribute(word.text, in.getBuilder().getUnitAttr());
      } else if (auto [first, second] = word.lead.split('+'); !word.optional || accept(first)) {
        if ((!second.empty() && in.parseKeyword(second)) || parseWord(word))
          return failure();
      }
    }
    SmallVector<int32_t> sizes;
    for (auto [group, field] : llvm::enumerate(listed(def->operands))) {
      if (field.type->implied)
        types[group].assign(operands[group].size(), unwrap(field.type->implied(wrap(in.getContext()))));
      if (in.resolveOperands(operands[group], types[group], start, state.operands))
        return failure();
      sizes.push_back(static_cast<int32_t>(operands[group].size()));
    }
    if (const char *name = bridge_group_sizes(def))
      state.addAttribute(name, in.getBuilder().getDenseI32ArrayAttr(sizes));
    if (def->result.name && def->result.type->implied)
      state.addTypes(unwrap(def->result.type->implied(wrap(in.getContext()))));
    return success();
  }

private:
  bool accept(StringRef literal) {
    static const std::pair<StringRef, ParseResult (AsmParser::*)()> marks[] = {
        {":", &AsmParser::parseOptionalColon},   {"->", &AsmParser::parseOptionalArrow},
        {",", &AsmParser::parseOptionalComma},   {"[", &AsmParser::parseOptionalLSquare},
        {"]", &AsmParser::parseOptionalRSquare}, {"(", &AsmParser::parseOptionalLParen},
        {")", &AsmParser::parseOptionalRParen}};
    for (auto [mark, parseMark] : marks)
      if (literal == mark)
        return succeeded((in.*parseMark)());
    return succeeded(in.parseOptionalKeyword(literal));
  }

  ParseResult parseType(Type &type) {
    const DialectWithType &dialect = dialectOf(state.name);
    if (!dialect.typeDef || failed(in.parseOptionalLess()))
      return in.parseType(type);
    type = dialect.parseBareType(in);
    return success(type != nullptr);
  }

  ParseResult parseWord(const Word &word) {
    int group = positionOf(def->operands, word.text);
    Attribute value;
    switch (word.kind) {
    case Word::Literal:
      if (accept(word.text))
        return success();
      return in.emitError(in.getCurrentLocation()) << "expected '" << word.text << "'";
    case Word::Dictionary: return in.parseOptionalAttrDict(state.attributes);
    case Word::KeywordDictionary: return in.parseOptionalAttrDictWithKeyword(state.attributes);
    case Word::Affine: return in.parseAffineMapOfSSAIds(operands[group], value, "map", state.attributes);
    case Word::Types:
    case Word::BareType:
      if ((group < 0 ? def->result : def->operands[group]).arity == VARIADIC)
        return in.parseTypeList(group < 0 ? state.types : types[group]);
      return parseType((group < 0 ? state.types : types[group]).emplace_back());
    case Word::Field: break;
    }
    if (group >= 0)
      return def->operands[group].arity == VARIADIC ? in.parseOperandList(operands[group])
                                                    : in.parseOperand(operands[group].emplace_back());
    if (positionOf(def->regions, word.text) >= 0)
      return in.parseRegion(*state.addRegion());
    // As an attribute, a number would take a following colon and type for its own.
    int64_t number = 0;
    if (OptionalParseResult parsed = in.parseOptionalInteger(number); parsed.has_value()) {
      state.addAttribute(word.text, in.getBuilder().getI64IntegerAttr(number));
      return *parsed;
    }
    return in.parseAttribute(value, word.text, state.attributes);
  }

  const OpDef *def;
  OpAsmParser &in;
  OperationState &state;
  SmallVector<OpAsmParser::UnresolvedOperand> operands[MAX_FIELDS];
  SmallVector<Type, 4> types[MAX_FIELDS];
};

void printValue(AsmPrinter &out, Attribute value) {
  if (auto number = dyn_cast<IntegerAttr>(value))
    out << number.getValue().getSExtValue();
  else
    out << value;
}

// The attributes that the op's own syntax prints, so that its dictionary leaves them out.
SmallVector<StringRef> namedAttributes(const OpDef *def) {
  SmallVector<StringRef> named = {bridge_group_sizes(def), "map"};
  for (const Word &word : wordsOf(def))
    if (word.kind == Word::Field)
      named.push_back(word.text);
  return named;
}

// The operands that a word names, or else the results.
ValueRange valuesOf(const OpDef *def, Operation *op, const Word &word) {
  int group = positionOf(def->operands, word.text);
  return group >= 0 ? ValueRange(operandGroup(def, op, group)) : ValueRange(op->getResults());
}

bool isAbsent(const OpDef *def, Operation *op, const Word &word) {
  if (word.kind == Word::Affine)
    return false;
  if (word.isOfTypes() || positionOf(def->operands, word.text) >= 0)
    return valuesOf(def, op, word).empty();
  return word.optional && !op->hasAttr(word.text);
}

void printField(const OpDef *def, Operation *op, const Word &word, OpAsmPrinter &out) {
  if (positionOf(def->operands, word.text) >= 0)
    out << valuesOf(def, op, word);
  else if (int region = positionOf(def->regions, word.text); region >= 0)
    out.printRegion(op->getRegion(region));
  else if (isa<UnitAttr>(op->getAttr(word.text)))
    out << word.text;
  else
    printValue(out, op->getAttr(word.text));
}

void printWord(const OpDef *def, Operation *op, const Word &word, OpAsmPrinter &out) {
  switch (word.kind) {
  case Word::Literal: out << word.text; break;
  case Word::Field: printField(def, op, word, out); break;
  case Word::Types: llvm::interleaveComma(valuesOf(def, op, word).getTypes(), out); break;
  case Word::BareType:
    dialectOf(op->getName()).printBareType(valuesOf(def, op, word).front().getType(), out);
    break;
  case Word::Dictionary: out.printOptionalAttrDict(op->getAttrs(), namedAttributes(def)); break;
  case Word::KeywordDictionary:
    out.printOptionalAttrDictWithKeyword(op->getAttrs(), namedAttributes(def));
    break;
  case Word::Affine:
    out << '[';
    out.printAffineMapOfSSAIds(op->getAttrOfType<AffineMapAttr>("map"), valuesOf(def, op, word));
    out << ']';
    break;
  }
}

void printOp(const OpDef *def, Operation *op, OpAsmPrinter &out) {
  out << def->name;
  bool afterBracket = false;
  for (const Word &word : wordsOf(def)) {
    if (isAbsent(def, op, word))
      continue;
    if (!word.lead.empty())
      out << (word.lead == "," ? "" : " ") << llvm::join(llvm::split(word.lead, '+'), " ");
    bool clings = word.kind == Word::Affine || StringRef(",[]()").contains(word.text);
    if (!afterBracket && !clings && !word.printsOwnSpace())
      out << ' ';
    afterBracket = word.text == "[" || word.text == "(";
    printWord(def, op, word, out);
  }
}

struct EffectsModel : MemoryEffectOpInterface::FallbackModel<EffectsModel> {
  void getEffects(Operation *op, SmallVectorImpl<MemoryEffects::EffectInstance> &effects) const {
    if (bridge_op_def(wrap(op))->traits & OP_READS)
      effects.emplace_back(MemoryEffects::Read::get());
  }
};

struct SpeculationModel : ConditionallySpeculatable::FallbackModel<SpeculationModel> {
  Speculation::Speculatability getSpeculatability(Operation *) const { return Speculation::Speculatable; }
};

struct NamesModel : OpAsmOpInterface::FallbackModel<NamesModel> {
  void getAsmResultNames(Operation *, OpAsmSetValueNameFn) const {}
  void getAsmBlockNames(Operation *, OpAsmSetBlockNameFn) const {}
  static StringRef getDefaultDialect() { return ""; }
  void getAsmBlockArgumentNames(Operation *op, Region &region, OpAsmSetValueNameFn setName) const {
    for (Value argument : region.getArguments())
      if (const char *name = bridge_op_def(wrap(op))->argument_name(wrap(argument)))
        setName(argument, name);
  }
};

// DynamicOpDefinition would be shorter, but it has neither traits nor interfaces.
struct RowOp final : OperationName::Impl {
  const OpDef *def;

  RowOp(const OpDef *def, Dialect *dialect, TypeID id)
      : Impl(def->name, dialect, id, detail::InterfaceMap()), def(def) {
    if (def->traits)
      interfaceMap.insertModels<EffectsModel>();
    if (def->traits & OP_PURE)
      interfaceMap.insertModels<SpeculationModel>();
    if (def->argument_name)
      interfaceMap.insertModels<NamesModel>();
  }

  LogicalResult verifyInvariants(Operation *op) override {
    auto groups = listed(def->operands);
    auto sizes = groupSizes(def, op);
    if (sizes.size() != groups.size() || llvm::any_of(sizes, [](int32_t size) { return size < 0; }) ||
        llvm::sum_of(sizes, int64_t{0}) != op->getNumOperands())
      return op->emitOpError("has the wrong number of operands");
    for (auto [group, field] : llvm::enumerate(groups))
      if (failed(verifyValues(op, field, operandGroup(def, op, static_cast<int>(group)).getTypes())))
        return failure();
    if (def->result.name ? failed(verifyValues(op, def->result, op->getResultTypes()))
                         : failed(OpTrait::impl::verifyZeroResults(op)))
      return failure();
    if (op->getNumRegions() != listed(def->regions).size() ||
        !llvm::all_of(op->getRegions(), [](Region &region) { return region.hasOneBlock(); }))
      return op->emitOpError() << "needs " << listed(def->regions).size() << " regions of one block";
    if ((def->traits & OP_TERMINATOR) && failed(OpTrait::impl::verifyIsTerminator(op)))
      return failure();
    return verifyAttributes(listed(def->attributes), op->getAttrDictionary(),
                            [&] { return op->emitOpError(); });
  }
  LogicalResult verifyRegionInvariants(Operation *op) override {
    return success(!def->verify || def->verify(wrap(op)));
  }
  bool hasTrait(TypeID id) override {
    return id == TypeID::get<OpTrait::IsTerminator>() && (def->traits & OP_TERMINATOR);
  }
  OperationName::ParseAssemblyFn getParseAssemblyFn() override {
    return [this](OpAsmParser &parser, OperationState &state) { return Parser(def, parser, state).parse(); };
  }
  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef) override { printOp(def, op, printer); }

  // No folds and no properties: attributes live in the op's dictionary.
  LogicalResult foldHook(Operation *, ArrayRef<Attribute>, SmallVectorImpl<OpFoldResult> &) override {
    return failure();
  }
  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) override {}
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) override {}
  std::optional<Attribute> getInherentAttr(Operation *, StringRef) override { return std::nullopt; }
  void setInherentAttr(Operation *, StringAttr, Attribute) override {}
  void populateInherentAttrs(Operation *, NamedAttrList &) override {}
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &,
                                    function_ref<InFlightDiagnostic()>) override {
    return success();
  }
  int getOpPropertyByteSize() override { return 0; }
  void initProperties(OperationName, OpaqueProperties, OpaqueProperties) override {}
  void deleteProperties(OpaqueProperties) override {}
  void populateDefaultProperties(OperationName, OpaqueProperties) override {}
  LogicalResult setPropertiesFromAttr(OperationName, OpaqueProperties, Attribute,
                                      function_ref<InFlightDiagnostic()> error) override {
    return error() << "takes no properties";
  }
  Attribute getPropertiesAsAttr(Operation *) override { return {}; }
  void copyProperties(OpaqueProperties, OpaqueProperties) override {}
  bool compareProperties(OpaqueProperties, OpaqueProperties) override {
    return true;
  } // or CSE merges nothing
  llvm::hash_code hashProperties(OpaqueProperties) override { return {}; }
};

std::unique_ptr<DynamicAttrDefinition> defineRecord(const RecordDef *def, ExtensibleDialect *dialect) {
  auto verify = [def](function_ref<InFlightDiagnostic()> error,
                      ArrayRef<Attribute> parameters) -> LogicalResult {
    auto fields = cast<DictionaryAttr>(parameters.front());
    if (failed(verifyAttributes(listed(def->fields), fields, error)))
      return failure();
    const char *fault = def->fault ? def->fault(wrap(fields)) : nullptr;
    return fault ? error() << fault : success();
  };
  auto parse = [def](AsmParser &in, SmallVectorImpl<Attribute> &parameters) {
    NamedAttrList fields;
    ParseResult parsed = in.parseCommaSeparatedList(AsmParser::Delimiter::LessGreater, [&]() -> ParseResult {
      StringRef name;
      Attribute value;
      if (in.parseKeyword(&name))
        return failure();
      if (positionOf(def->fields, name) < 0 || fields.get(name))
        return in.emitError(in.getCurrentLocation()) << "unknown or repeated field '" << name << "'";
      return failure(in.parseEqual() || in.parseAttribute(value, name, fields));
    });
    parameters.push_back(fields.getDictionary(in.getContext()));
    return parsed;
  };
  auto print = [def](AsmPrinter &out, ArrayRef<Attribute> parameters) {
    llvm::ListSeparator separator;
    out << '<';
    for (const AttributeField &field : listed(def->fields))
      if (Attribute value = cast<DictionaryAttr>(parameters.front()).get(field.name)) {
        out << StringRef(separator) << field.name << " = ";
        printValue(out, value);
      }
    out << '>';
  };
  return DynamicAttrDefinition::get(def->name, dialect, verify, parse, print);
}

struct RecordAliases final : OpAsmDialectInterface {
  const DialectDef *def;

  RecordAliases(Dialect *dialect, const DialectDef *def) : OpAsmDialectInterface(dialect), def(def) {}
  AliasResult getAlias(Attribute attribute, raw_ostream &out) const override {
    for (const RecordDef *const *record = def->records; *record; record++)
      if ((*record)->aliased && bridge_record_fields(*record, wrap(attribute)).ptr) {
        out << (*record)->name;
        return AliasResult::FinalAlias;
      }
    return AliasResult::NoAlias;
  }
};

std::unique_ptr<DynamicTypeDefinition> defineType(const TypeDef *def, ExtensibleDialect *dialect) {
  return DynamicTypeDefinition::get(
      def->name, dialect, [def](function_ref<InFlightDiagnostic()> error, ArrayRef<Attribute> parts) {
        const char *fault =
            def->fault(llvm::map_to_vector(parts, [](Attribute part) { return wrap(part); }).data());
        return fault ? error() << "in '" << def->name << "', " << fault : success();
      });
}

struct RowDialect final : DialectWithType {
  TypeIDAllocator ids;

  RowDialect(const DialectDef *def, MLIRContext *context) : DialectWithType(def, context) {
    for (const char *const *name = def->dependencies; *name; name++)
      context->getOrLoadDialect(*name);
    for (const OpDef *const *op = def->ops; *op; op++)
      RegisteredOperationName::insert(std::make_unique<RowOp>(*op, this, ids.allocate()), {});
    for (const RecordDef *const *record = def->records; *record; record++)
      registerDynamicAttr(defineRecord(*record, this));
    if (def->type)
      registerDynamicType(defineType(def->type, this));
    addInterface<RecordAliases>(def);
  }
  Type parseType(DialectAsmParser &parser) const override {
    StringRef name;
    if (parser.parseKeyword(&name))
      return {};
    if (!typeDef || name != typeDef->name) {
      parser.emitError(parser.getNameLoc()) << "unknown type '" << name << "'";
      return {};
    }
    return parser.parseLess() ? Type() : parseBareType(parser);
  }
  void printType(Type type, DialectAsmPrinter &printer) const override {
    printer << typeDef->name;
    printBareType(type, printer);
  }
  Attribute parseAttribute(DialectAsmParser &parser, Type) const override {
    StringRef name;
    Attribute record;
    if (succeeded(parser.parseKeyword(&name)) && !parseOptionalDynamicAttr(name, parser, record).has_value())
      parser.emitError(parser.getNameLoc()) << "unknown attribute '" << name << "'";
    return record;
  }
  void printAttribute(Attribute record, DialectAsmPrinter &printer) const override {
    (void)printIfDynamicAttr(record, printer);
  }
};

struct RowPass final : OperationPass<ModuleOp> {
  const PassDef *def;
  const DialectDef *dialect;
  std::vector<std::unique_ptr<Option<std::string>>> options;

  RowPass(const PassDef *def, const DialectDef *dialect)
      : OperationPass(TypeID::getFromOpaquePointer(def)), def(def), dialect(dialect) {
    for (const auto &option : listed(def->options))
      options.push_back(
          std::make_unique<Option<std::string>>(*this, option.name, llvm::cl::desc(option.help)));
  }
  StringRef getName() const override { return def->name; }
  StringRef getArgument() const override { return def->name; }
  StringRef getDescription() const override { return def->summary; }
  std::unique_ptr<Pass> clonePass() const override { return std::make_unique<RowPass>(def, dialect); }
  void getDependentDialects(DialectRegistry &registry) const override {
    bridge_insert_dialect(wrap(&registry), dialect);
  }
  void runOnOperation() override {
    auto values = llvm::map_to_vector(options, [](const auto &option) { return option->getValue().c_str(); });
    if (!def->run(wrap(getOperation().getOperation()), values.data()))
      signalPassFailure();
  }
};

// The threads of LLVM's own pool get stacks no larger than the process's limit. MLIR gives a pool one task
// for each core, in a group, and then waits. So each task can be a thread.
class Workers : public llvm::ThreadPoolInterface {
  using Task = llvm::unique_function<void()>;
  std::mutex mutex;
  DenseMap<llvm::ThreadPoolTaskGroup *, std::vector<pthread_t>> running;

  static void *run(void *task) {
    (*std::unique_ptr<Task>(static_cast<Task *>(task)))();
    return nullptr;
  }
  void asyncEnqueue(Task task, llvm::ThreadPoolTaskGroup *group) override {
    Task *owned = new Task(std::move(task));
    pthread_t thread;
    if (!group || !thread_start(WORKER_STACK_BYTES, run, owned, &thread)) {
      run(owned);
      return;
    }
    std::scoped_lock lock(mutex);
    running[group].push_back(thread);
  }
  void wait() override {} // a task with no group has already run
  void wait(llvm::ThreadPoolTaskGroup &group) override {
    std::unique_lock lock(mutex);
    std::vector<pthread_t> threads = running.lookup(&group);
    running.erase(&group);
    lock.unlock();
    for (pthread_t thread : threads)
      pthread_join(thread, nullptr);
  }
  unsigned getMaxConcurrency() const override { return llvm::hardware_concurrency().compute_thread_count(); }
};

struct TemporaryFiles {
  std::vector<std::string> paths;

  ~TemporaryFiles() {
    for (const std::string &path : paths)
      std::ignore = llvm::sys::fs::remove(path);
  }
  std::error_code add(StringRef contents) {
    SmallString<128> path;
    int descriptor = -1;
    if (std::error_code error = llvm::sys::fs::createTemporaryFile("kernels", "", descriptor, path))
      return error;
    paths.emplace_back(path);
    llvm::raw_fd_ostream stream(descriptor, /*shouldClose=*/true);
    (stream << contents).flush();
    std::error_code error = stream.error();
    stream.clear_error();
    return error;
  }
};

// lld reads only files, and keeps global state. Were its output a file and not a pipe, it would install
// LLVM's signal handlers in the process.
llvm::Expected<std::string> linkElf(ArrayRef<MlirStringRef> objects) {
  static std::mutex lldMutex;
  TemporaryFiles files;
  for (MlirStringRef object : objects)
    if (std::error_code error = files.add(unwrap(object)))
      return llvm::createStringError(error, "cannot write a temporary file: " + error.message());
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0)
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  std::string output = "/dev/fd/" + std::to_string(ends[1]), message;
  std::vector<const char *> arguments = {"ld.lld",      "-shared", "--no-undefined",
                                         "--threads=1", "-o",      output.c_str()};
  for (const std::string &path : files.paths)
    arguments.push_back(path.c_str());

  int status = 0;
  llvm::thread linker(
      std::optional<unsigned>(WORKER_STACK_BYTES), [&] { // lld frees its sections only when its thread ends
        llvm::raw_string_ostream messages(message);
        std::scoped_lock lock(lldMutex);
        status = lld::lldMain(arguments, messages, messages, {{lld::Gnu, &lld::elf::link}}).retCode;
        close(ends[1]);
      });
  SmallString<0> linked;
  llvm::consumeError(llvm::sys::fs::readNativeFileToEOF(ends[0], linked));
  linker.join();
  close(ends[0]);
  if (status != 0)
    return llvm::createStringError(message);
  return std::string(linked);
}

} // namespace

void bridge_insert_dialect(MlirDialectRegistry registry, const DialectDef *dialect) {
  unwrap(registry)->insert(idOfDialect(dialect->number), dialect->name, [dialect](MLIRContext *context) {
    return context->getOrLoadDialect(dialect->name, idOfDialect(dialect->number),
                                     [&] { return std::make_unique<RowDialect>(dialect, context); });
  });
}

void bridge_register_pass(const PassDef *pass, const DialectDef *dialect) {
  registerPass([=] { return std::make_unique<RowPass>(pass, dialect); });
}

const OpDef *bridge_op_def(MlirOperation op) {
  OperationName name = unwrap(op)->getName();
  if (!name.isRegistered() || !isBridged(*name.getDialect()))
    return nullptr;
  return static_cast<const RowOp *>(static_cast<const OperationName::Impl *>(name.getAsOpaquePointer()))->def;
}

const char *bridge_group_sizes(const OpDef *def) {
  if (llvm::count_if(listed(def->operands), [](ValueField group) { return group.arity != EXACTLY_ONE; }) < 2)
    return nullptr;
  return def->group_sizes ? def->group_sizes : "group_sizes";
}

int bridge_operand_group(MlirOperation op, int group, int *out_first) {
  auto sizes = groupSizes(bridge_op_def(op), unwrap(op));
  *out_first = llvm::sum_of(ArrayRef(sizes).take_front(group));
  return sizes[group];
}

MlirAttribute bridge_record_get(const RecordDef *def, const DialectDef *dialect, MlirAttribute dictionary) {
  auto *loaded = cast<ExtensibleDialect>(unwrap(dictionary).getContext()->getLoadedDialect(dialect->name));
  return wrap(DynamicAttr::get(loaded->lookupAttrDefinition(def->name), unwrap(dictionary)));
}

MlirAttribute bridge_record_fields(const RecordDef *def, MlirAttribute record) {
  auto dynamic = dyn_cast_if_present<DynamicAttr>(unwrap(record));
  bool matches = dynamic && isBridged(dynamic.getDialect()) && dynamic.getAttrDef()->getName() == def->name;
  return wrap(matches ? dynamic.getParams().front() : Attribute());
}

MlirType bridge_type_get(const DialectDef *dialect, const MlirAttribute *parts) {
  auto values = llvm::map_to_vector(ArrayRef(parts, partsOf(dialect->type).size()),
                                    [](MlirAttribute part) { return unwrap(part); });
  auto *loaded = cast<ExtensibleDialect>(values.front().getContext()->getOrLoadDialect(dialect->name));
  return wrap(DynamicType::get(loaded->lookupTypeDefinition(dialect->type->name), values));
}

MlirAttribute bridge_type_parameter(const TypeDef *def, MlirType type, int part) {
  auto dynamic = dyn_cast<DynamicType>(unwrap(type));
  bool matches = dynamic && isBridged(dynamic.getDialect()) && dynamic.getTypeDef()->getName() == def->name;
  return wrap(matches ? dynamic.getParams()[part] : Attribute());
}

bool bridge_op_has_property(MlirContext context, MlirStringRef op_name, MlirStringRef property) {
  return llvm::is_contained(OperationName(unwrap(op_name), unwrap(context)).getAttributeNames(),
                            unwrap(property));
}

bool bridge_constant_bytes(MlirAttribute constant, MlirStringRef *out_bytes) {
  ArrayRef<char> bytes;
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(unwrap(constant)))
    bytes = dense.getRawData();
  else if (auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(constant)))
    bytes = resource.getData();
  *out_bytes = {bytes.data(), bytes.size()};
  return !bytes.empty();
}

void bridge_approximate_math(MlirOperation root, const char *const *op_names) {
  RewritePatternSet patterns(unwrap(root)->getContext());
  populateMathPolynomialApproximationPatterns(patterns, [&](StringRef name) {
    for (const char *const *wanted = op_names; *wanted; wanted++)
      if (name == *wanted)
        return true;
    return false;
  });
  walkAndApplyPatterns(unwrap(root), std::move(patterns));
}

void bridge_start_threading(MlirContext context) {
  static Workers *const workers = new Workers; // never freed, since a compile may outlast static destructors
  unwrap(context)->setThreadPool(*workers);
}

void bridge_parallel_for(MlirContext context, intptr_t count, void (*body)(intptr_t, void *),
                         void *user_data) {
  parallelFor(unwrap(context), 0, count,
              [&](size_t index) { body(static_cast<intptr_t>(index), user_data); });
}

bool bridge_link_elf(intptr_t count, const MlirStringRef *objects, MlirStringCallback sink, void *user_data) {
  auto linked = linkElf(ArrayRef(objects, count));
  if (!linked) {
    std::string message = llvm::toString(linked.takeError());
    sink(wrap(StringRef(message)), user_data);
    return false;
  }
  sink(wrap(StringRef(*linked)), user_data);
  return true;
}

int bridge_opt_main(int argc, char **argv, const char *title, MlirDialectRegistry registry) {
  return asMainReturnCode(MlirOptMain(argc, argv, title, *unwrap(registry)));
}
