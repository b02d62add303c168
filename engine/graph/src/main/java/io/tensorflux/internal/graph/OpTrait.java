package io.tensorflux.internal.graph;

import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

import org.tensorflow.proto.NodeDef;

/**
 * The one table of what ops are like. Traits that look alike differ on purpose, and each
 * says how. A {@code *} in a name stands for any text, so that it covers custom ops too.
 */
@SuppressWarnings("ImmutableEnumChecker")
public enum OpTrait {

	/** Passes its input on with its gradient, so that it can be skipped in any graph. */
	IDENTITY("Identity"),

	/** Output i is input i. The op checks nothing, but it may stop a gradient. */
	PASSES_ON("IdentityN Snapshot StopGradient PreventGradient", IDENTITY),

	/** Gives every element of its first input once, in a shape that it may check. */
	REARRANGES("Reshape Squeeze ExpandDims Transpose EnsureShape", PASSES_ON),

	/** In a branch or loop of TensorFlow 1, hands its first input to every output. */
	FORWARDS("RefIdentity Enter RefEnter Switch RefSwitch"),

	/** Shows that a graph has a branch or loop in the style of TensorFlow 1. */
	OLD_CONTROL_FLOW("Switch RefSwitch Merge RefMerge Enter RefEnter"),

	CALL("PartitionedCall StatefulPartitionedCall"),

	BRANCH("If StatelessIf Case StatelessCase"),

	LOOP("While StatelessWhile"),

	/** Runs functions, and gives them its last inputs as their last arguments. */
	RUNS_FUNCTIONS("", CALL, BRANCH, LOOP),

	/** May hold a thread for ever. */
	REPEATS("NextIteration RefNextIteration For ReduceDataset", LOOP),

	/** May wait for another call, without holding a thread. */
	WAITS("QueueDequeue* QueueEnqueue* Barrier* MutexLock *Unstage* *Peek Iterator* DatasetTo* Batch "
			+ "BatchFunction Unbatch Reader* Recv _Recv"),

	/** May end through a callback, although it has neither state nor a function. */
	ENDS_IN_CALLBACK("*Xla* *Dataset* *Collective* *Recv* Unbatch*", WAITS),

	/** A variable of TensorFlow 1, which gives its value where others give a handle. */
	REFERENCE_VARIABLE("Variable VariableV2"),

	VARIABLE("VarHandleOp", REFERENCE_VARIABLE),

	/** A lookup table from scalars to scalars. */
	SCALAR_TABLE("HashTable HashTableV2 MutableHashTable MutableHashTableV2"),

	/** A lookup table that can be exported and copied. */
	TABLE("MutableHashTableOfTensors MutableHashTableOfTensorsV2 MutableDenseHashTable MutableDenseHashTableV2",
			SCALAR_TABLE),

	/** Stands for a variable or for a table of any kind. */
	HOLDS_STATE("*HashTable*", VARIABLE),

	/** Holds state that is restored from a checkpoint, and not by an initialiser. */
	CHECKPOINTED("Mutable*HashTable*", VARIABLE),

	LOOKUP("LookupTableFind LookupTableFindV2"),

	/** Reads a variable or a table without changing it. */
	READS_STATE("ReadVariableOp ResourceGather ResourceGatherNd VariableShape VarIsInitializedOp LookupTableSize "
			+ "LookupTableSizeV2 LookupTableExport LookupTableExportV2", LOOKUP),

	/** Changes nothing either, but reads a queue, which other calls keep changing. */
	READS_QUEUE("QueueSize QueueSizeV2 QueueIsClosed QueueIsClosedV2"),

	/** Runs only so that it can fail. */
	CHECKS("Assert CheckNumerics CheckNumericsV2"),

	/** Leaves nothing behind by itself, even where TensorFlow marks it as stateful. */
	HARMLESS("DisableCopyOnRead TensorArray* Stack*", HOLDS_STATE, READS_STATE, CHECKS, RUNS_FUNCTIONS),

	ASSIGNS_VARIABLE("AssignVariableOp AssignAddVariableOp AssignSubVariableOp"),

	/** Is marked as stateful, and is known never to end through a callback. */
	ENDS_AT_ONCE(
			"_Arg _Retval DisableCopyOnRead TensorArray* Random* TruncatedNormal Multinomial RngReadAndSkip "
					+ "ResourceScatter* ResourceApply* ResourceSparseApply* LookupTableInsertV2",
			HOLDS_STATE, READS_STATE, CHECKS, ASSIGNS_VARIABLE),

	/** Writes state. TensorFlow 1 does that through references, and does not mark it. */
	WRITES_REFERENCE("Assign* ScatterAdd ScatterSub ScatterMul ScatterDiv ScatterMax ScatterMin ScatterUpdate "
			+ "ScatterNdAdd ScatterNdSub ScatterNdMax ScatterNdMin ScatterNdUpdate Apply* SparseApply* CountUpTo "
			+ "LookupTableInsert LookupTableImport Queue*"),

	CONVOLUTION("Conv2D Conv3D DepthwiseConv2dNative"),

	BATCHED_PRODUCT("BatchMatMul BatchMatMulV2 BatchMatMulV3"),

	/** Sums products of two inputs. TensorFlow may fuse it with the ops that follow. */
	PRODUCT("MatMul Einsum Conv2DBackpropInput Conv3DBackpropInputV2", BATCHED_PRODUCT, CONVOLUTION),

	/** Each of its outputs is a part of one input. */
	DIVIDES("Split SplitV Unpack"),

	BATCH_NORM("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3"),

	SHIFTS("Add AddV2 Sub BiasAdd"),

	SCALES("Mul Div RealDiv"),

	/** Gives at least one value if each of its inputs has one. */
	KEEPS_FILLED("Cast Pad PadV2 ConcatV2 Pack GatherV2 Neg Sqrt Rsqrt SquaredDifference Mean Relu Relu6 LeakyRelu "
			+ "Elu Sigmoid Tanh Softmax Erf Erfc MatMul Einsum Sum Max Maximum Minimum Select SelectV2 Square ReverseV2 DepthToSpace ResizeBilinear ResizeNearestNeighbor "
			+ "Less Greater Equal NotEqual Any", REARRANGES, SHIFTS, SCALES, BATCH_NORM, BATCHED_PRODUCT);

	private final String names;

	private final Set<String> exact;

	private final List<Pattern> families;

	OpTrait(String own, OpTrait... included) {
		this.names = Arrays.stream(included)
			.map(OpTrait::names)
			.collect(Collectors.joining(" ", own + " ", ""))
			.strip();
		this.exact = Set.copyOf(List.of(this.names.split(" ")));
		this.families = this.exact.stream()
			.filter(name -> name.contains("*"))
			.map(name -> Pattern.compile(name.replace("*", ".*")))
			.toList();
	}

	/** Returns the types of its ops with spaces between, as tables of rules take them. */
	public String names() {
		return this.names;
	}

	public boolean matches(NodeDef op) {
		return includes(op.getOp());
	}

	public boolean includes(String type) {
		return this.exact.contains(type) || (!this.families.isEmpty()
				&& this.families.stream().anyMatch(family -> family.matcher(type).matches()));
	}

}
