package io.tensorflux.reactive;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

import io.tensorflux.ConfigurationException;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.TensorSpec;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * Pairs a client method's fields with a signature's tensors. If any do not fit, it shows
 * both side by side, with records that would.
 */
final class Mismatches {

	private final Method method;

	private final GraphFunction function;

	private final List<List<String>> table = new ArrayList<>(List.of(List.of("Java", "One row of the signature", "")));

	Mismatches(Method method, GraphFunction function) {
		this.method = method;
		this.function = function;
	}

	static String name(Method method) {
		return method.getDeclaringClass().getSimpleName() + "." + method.getName();
	}

	/** With {@code anyName}, a lone field pairs with a lone tensor. */
	List<FieldCodec> bind(List<ClientField> fields, List<TensorSpec> specs, boolean anyName, boolean input) {
		List<FieldCodec> codecs = new ArrayList<>();
		for (ClientField field : fields) {
			boolean lone = anyName && fields.size() == 1 && specs.size() == 1 && field.exact() == null;
			Optional<FieldCodec> codec = (lone ? Optional.of(specs.get(0)) : field.match(specs))
				.map(spec -> new FieldCodec(field, spec));
			boolean twice = codec.filter(found -> codecs.stream().anyMatch(other -> other.row.equals(found.row)))
				.isPresent();
			String problem = codec
				.map(found -> twice ? "another field has this tensor" : found.misfit(input).orElse(""))
				.orElse("none of " + specs.stream().map(TensorSpec::name).toList() + " has this name");
			this.table.add(List.of(field.toString(), codec.map(found -> found.row.toString()).orElse("-"), problem));
			codec.ifPresent(codecs::add);
		}
		return codecs;
	}

	void requireAll(List<TensorSpec> inputs, List<FieldCodec> codecs) {
		inputs.stream()
			.filter(input -> codecs.stream().noneMatch(codec -> codec.row.equals(input)))
			.forEach(input -> this.table.add(List.of("-", input.toString(), "this input is missing")));
	}

	void throwIfAny() {
		if (this.table.stream().allMatch(line -> line.get(2).isEmpty())) {
			return;
		}
		IntUnaryOperator width = column -> this.table.stream()
			.mapToInt(line -> line.get(column).length())
			.max()
			.orElseThrow();
		String format = "    %-" + width.applyAsInt(0) + "s | %-" + width.applyAsInt(1) + "s %s";
		String lines = this.table.stream()
			.map(line -> format.formatted(line.get(0), line.get(1), line.get(2).isEmpty() ? "" : "<- " + line.get(2))
				.stripTrailing())
			.collect(Collectors.joining("\n"));
		FunctionSignature signature = this.function.signature();
		throw new ConfigurationException(
				"The method " + name(this.method) + " does not fit the " + this.function + ":\n\n" + lines + "\n",
				"These records would fit:\n\n    " + record("Input", signature.inputs()) + "\n    "
						+ record("Output", signature.outputs()));
	}

	private static String record(String name, List<TensorSpec> specs) {
		return specs.stream()
			.map(Rows::rowOf)
			.map(Mismatches::component)
			.collect(Collectors.joining(", ", "record " + name + "(", ") {}"));
	}

	private static String component(TensorSpec row) {
		String element = switch (Objects.requireNonNull(row.type())) {
			case FLOAT32, FLOAT16, BFLOAT16 -> "float";
			case FLOAT64 -> "double";
			case INT8, UINT8 -> "byte";
			case INT16, UINT16, INT32 -> "int";
			case UINT32, INT64, UINT64 -> "long";
			case BOOL -> "boolean";
			case STRING -> (row.name().endsWith("_bytes") && row.shape().numDimensions() < 2) ? "byte[]" : "String";
			case COMPLEX64, COMPLEX128 -> "";
		};
		String type = (element.isEmpty() || row.shape().isUnknown()) ? "Tensor"
				: element + "[]".repeat(row.shape().numDimensions());
		String name = Pattern.compile("[^\\p{L}\\d]+(.?)")
			.matcher(row.name())
			.replaceAll(found -> found.group(1).toUpperCase(Locale.ROOT));
		boolean usable = javax.lang.model.SourceVersion.isName(name);
		return usable ? type + " " + name : "@TfName(\"" + row.name() + "\") " + type + " value" + name;
	}

}
