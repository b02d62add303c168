package io.tensorflux.binding.internal;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import javax.lang.model.SourceVersion;

import org.apache.commons.lang3.StringUtils;

import io.tensorflux.DType;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.binding.spi.DeclaredType;
import io.tensorflux.binding.spi.NameMatcher;
import io.tensorflux.serving.internal.ExampleFeatures;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.SavedSignature;

/** Writes Java source for a model's signatures: a typed client, or just its records. */
public final class ClientSource {

	/** A constructor takes at most 254 slots, and a long or a double takes two. */
	private static final int MAX_COMPONENTS = 127;

	/** What no record component or method may be called, beside Java's keywords. */
	private static final Set<String> RESERVED = Set.of("clone", "equals", "finalize", "getClass", "hashCode", "notify",
			"notifyAll", "toString", "wait");

	/** The ops that read strings which are no text. */
	private static final Pattern READS_BYTES = Pattern
		.compile("Decode(Image|(AndCrop)?Jpeg|Png|Gif|Bmp|Wav|(Padded)?Raw|Compressed|ProtoV2)|ParseTensor");

	private static final Pattern READS_EXAMPLES = Pattern.compile("Parse.*Example.*");

	private final StringBuilder body = new StringBuilder();

	private final Set<String> methods = new HashSet<>();

	private ClientSource() {
	}

	/** Returns a whole file. With an empty package name, it has no package. */
	public static String client(String model, String packageName, List<SavedSignature> signatures) {
		String name = StringUtils.capitalize(identifier(model, "Model")) + "Client";
		ClientSource source = new ClientSource();
		signatures.forEach(source::add);
		String imports = Stream
			.of("java.util.List", "java.util.Map", "io.tensorflux.Tensor", "io.tensorflux.reactive.TfCall",
					"io.tensorflux.reactive.TfClient", "io.tensorflux.reactive.TfName",
					"io.tensorflux.reactive.TfShared")
			.filter(type -> type.endsWith("TfClient")
					|| Pattern.compile("\\b" + type.replaceFirst(".*\\.", "") + "\\b").matcher(source.body).find())
			.map(type -> "import " + type + ";\n")
			.collect(Collectors.joining());
		return (packageName.isEmpty() ? "" : "package " + packageName + ";\n\n") + imports + "\n/** Calls the model "
				+ comment(model) + ". */\n@TfClient(" + literal(model) + ")\npublic interface " + name + " {\n"
				+ source.body + "\n}\n";
	}

	static String shortRecord(String name, List<TensorSpec> specs) {
		return components(specs, Set.of(), false).stream()
			.map(Component::declaration)
			.collect(Collectors.joining(", ", "record " + name + "(", ") {}"));
	}

	/** Returns the Java type that holds one row of a tensor exactly. */
	static Class<?> javaType(TensorSpec row, boolean binary) {
		Class<?> type = switch (Objects.requireNonNull(row.type())) {
			case FLOAT32, FLOAT16, BFLOAT16 -> float.class;
			case FLOAT64 -> double.class;
			case INT8, UINT8 -> byte.class;
			case INT16, UINT16, INT32 -> int.class;
			case UINT32, INT64, UINT64 -> long.class;
			case BOOL -> boolean.class;
			case STRING ->
				((binary || namesBytes(row)) && row.shape().numDimensions() < 2) ? byte[].class : String.class;
			case COMPLEX64, COMPLEX128 -> Tensor.class;
		};
		for (int axis = 0; type != Tensor.class && axis < row.shape().numDimensions(); axis++) {
			type = type.arrayType();
		}
		return row.shape().isUnknown() ? Tensor.class : type;
	}

	private static boolean namesBytes(TensorSpec spec) {
		return spec.name().endsWith("_bytes");
	}

	private void add(SavedSignature signature) {
		String key = signature.name();
		boolean usual = key.equals(ModelVersion.DEFAULT_SIGNATURE);
		String method = unique(
				usual ? "predict" : identifier(key, "call").replaceFirst("^predict$", "predictSignature"),
				this.methods);
		String prefix = usual ? "" : StringUtils.capitalize(method);
		List<TensorSpec> outputs = signature.signature().outputs();
		String input = signature.inputSpecs().specs().isEmpty() ? "" : inputRecord(prefix + "Input", signature);
		String output = outputs.isEmpty() ? "void"
				: record(prefix + "Output", "outputs", InputSpecs.of(outputs), false);
		String annotation = usual ? "" : "\t@TfCall(signature = " + literal(key) + ")\n";
		this.body.append("\n\t/** Calls the signature %s. */\n%s\t%s %s(%s);\n".formatted(comment(key), annotation,
				output, method, input.isEmpty() ? "" : input + " row"));
		if (!input.isEmpty() && !outputs.isEmpty()) {
			this.body
				.append("\n\t/** Answers each row, in batches where that is safe. */\n%s\tList<%s> %s(List<%s> rows);\n"
					.formatted(annotation, output, method, input));
		}
		List<TensorSpec> inputs = signature.inputSpecs().specs();
		long batched = inputs.stream().filter(Rows::hasBatchAxis).count();
		if (batched > 0 && batched < inputs.size() && inputs.size() <= MAX_COMPONENTS
				&& outputs.stream().anyMatch(Rows::hasBatchAxis)) {
			boolean hasBytes = signature.opTypes()
				.stream()
				.anyMatch(READS_EXAMPLES.asMatchPredicate().or(READS_BYTES.asMatchPredicate()));
			String shared = record(prefix + "Shared", "The inputs that all items share", signature.inputSpecs(),
					hasBytes, spec -> !Rows.hasBatchAxis(spec));
			String item = record(prefix + "Item", "One row of the other inputs", signature.inputSpecs(), hasBytes,
					Rows::hasBatchAxis);
			this.body.append(
					"\n\t/** Answers all items in one call. */\n%s\tList<%s> %s(@TfShared %s shared, List<%s> items);\n"
						.formatted(annotation, output, method, shared, item));
		}
	}

	/**
	 * A client builds a tf.Example from a row's fields if that is the only input, and no
	 * field could be taken for the input itself. Otherwise the caller passes the bytes.
	 */
	private String inputRecord(String name, SavedSignature signature) {
		InputSpecs inputs = signature.inputSpecs();
		boolean parses = signature.opTypes().stream().anyMatch(READS_EXAMPLES.asMatchPredicate());
		boolean readsBytes = signature.opTypes().stream().anyMatch(READS_BYTES.asMatchPredicate());
		if (parses && inputs.specs().size() == 1 && inputs.specs().get(0).type() == DType.STRING) {
			InputSpecs features = ExampleFeatures.declared(signature);
			if (!features.specs().isEmpty() && features.specs()
				.stream()
				.allMatch(feature -> NameMatcher
					.find(identifier(feature.name(), "value"), inputs.specs(), TensorSpec::name)
					.isEmpty())) {
				return record(name, "features of a tf.Example", features, readsBytes);
			}
		}
		return record(name, "inputs", inputs, parses || readsBytes);
	}

	/**
	 * Adds a record, and returns the type that methods should use. If some string holds
	 * bytes and no name tells which, all become byte arrays, since those can hold text
	 * too.
	 */
	private String record(String name, String what, InputSpecs tensors, boolean hasBytes) {
		return record(name, "One row of the " + what, tensors, hasBytes, spec -> true);
	}

	private String record(String name, String what, InputSpecs tensors, boolean hasBytes,
			Predicate<TensorSpec> included) {
		List<TensorSpec> specs = tensors.specs();
		if (specs.size() > MAX_COMPONENTS) {
			return "Map<String, Object>";
		}
		List<Component> all = components(specs, tensors.optional(),
				hasBytes && specs.stream().noneMatch(ClientSource::namesBytes));
		List<Component> components = IntStream.range(0, specs.size())
			.filter(i -> included.test(specs.get(i)))
			.mapToObj(all::get)
			.toList();
		this.body.append("\n\t/**\n\t * ").append(what).append(". A length of -1 may be any.\n\t *\n");
		components.forEach(component -> this.body
			.append("\t * @param %s %s%s\n".formatted(component.name(), comment(component.row().toString()),
					tensors.optional().contains(component.row().name()) ? ", or null for its default" : "")));
		this.body.append("\t */\n\trecord ")
			.append(name)
			.append(components.stream()
				.map(Component::declaration)
				.collect(Collectors.joining((components.size() > 3) ? ",\n\t\t\t" : ", ", "(", ") {\n\t}\n")));
		return name;
	}

	private static List<Component> components(List<TensorSpec> specs, Set<String> optional, boolean binary) {
		List<TensorSpec> rows = specs.stream().map(Rows::rowOf).toList();
		Set<String> taken = new HashSet<>();
		return rows.stream().map(row -> {
			String name = unique(identifier(row.name(), "value"), taken);
			DeclaredType type = DeclaredType.of(javaType(row, binary));
			boolean found = NameMatcher.find(name, rows, TensorSpec::name).equals(Optional.of(row));
			return new Component(row, name, (found ? "" : "@TfName(" + literal(row.name()) + ") ")
					+ (optional.contains(row.name()) ? type.boxed() : type.raw()).getSimpleName() + " " + name);
		}).toList();
	}

	/** Makes a name in camel case. It is ASCII, which compiles in any encoding. */
	private static String identifier(String text, String prefix) {
		String joined = Arrays.stream(text.split("[^A-Za-z0-9]+", -1))
			.map(StringUtils::capitalize)
			.collect(Collectors.joining());
		String name = StringUtils.uncapitalize(joined);
		return (SourceVersion.isName(name) && !RESERVED.contains(name)) ? name : prefix + joined;
	}

	private static String unique(String wanted, Set<String> taken) {
		String name = wanted;
		for (int number = 2; !taken.add(name); number++) {
			name = wanted + number;
		}
		return name;
	}

	private static String literal(String text) {
		return text.chars().mapToObj(letter -> {
			if (letter == '"' || letter == '\\') {
				return "\\" + (char) letter;
			}
			// The compiler would read a Unicode escape of a line break as a line break.
			return (letter < ' ') ? "\\%03o".formatted(letter)
					: ((letter > '~') ? "\\u%04x".formatted(letter) : Character.toString(letter));
		}).collect(Collectors.joining("", "\"", "\""));
	}

	/** Keeps a name from ending the comment, or from being read as HTML or a tag. */
	private static String comment(String text) {
		return text.codePoints()
			.mapToObj(letter -> (letter < ' ') ? " "
					: ((letter > '~' || "*\\<>&@{}".indexOf(letter) >= 0) ? "&#" + letter + ";"
							: Character.toString(letter)))
			.collect(Collectors.joining("", "<code>", "</code>"));
	}

	private record Component(TensorSpec row, String name, String declaration) {
	}

}
