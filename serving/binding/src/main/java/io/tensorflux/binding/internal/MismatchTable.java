package io.tensorflux.binding.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

import io.tensorflux.ConfigurationException;
import io.tensorflux.FunctionSignature;
import io.tensorflux.TensorSpec;
import io.tensorflux.binding.spi.BindingOptions;

/** Pairs fields with tensors, and shows both side by side if any do not fit. */
record MismatchTable(BindingOptions options, List<List<String>> table) {

	MismatchTable(BindingOptions options) {
		this(options, new ArrayList<>(List.of(List.of("Java", "One row of the signature", ""))));
	}

	/** Returns the codec for a pair, or notes why there is none. */
	Optional<FieldCodec> pair(RowField field, TensorSpec row, boolean input, boolean ragged) {
		try {
			FieldCodec codec = new FieldCodec(field, row, this.options, input, ragged);
			add(field, row, "");
			return Optional.of(codec);
		}
		catch (MisfitException misfit) {
			add(field, row, String.valueOf(misfit.getMessage()));
			return Optional.empty();
		}
	}

	void noTensor(RowField field, List<TensorSpec> rows) {
		add(field, "-", "none of " + rows.stream().map(TensorSpec::name).toList()
				+ " has this name; correct it, or mark it with @TfIgnore");
	}

	void add(Object java, Object tensor, String problem) {
		this.table.add(List.of(java.toString(), tensor.toString(), problem));
	}

	void throwIfAny(String misfit, String hint, FunctionSignature signature) {
		if (this.table.stream().allMatch(line -> line.get(2).isEmpty())) {
			return;
		}
		String format = "    %-" + width(0) + "s | %-" + width(1) + "s %s";
		String lines = this.table.stream()
			.map(line -> format.formatted(line.get(0), line.get(1), line.get(2).isEmpty() ? "" : "<- " + line.get(2))
				.stripTrailing())
			.collect(Collectors.joining("\n"));
		throw new ConfigurationException(misfit + ":\n\n" + lines + "\n",
				hint + "These records would fit:\n\n    " + ClientSource.shortRecord("Input", signature.inputs())
						+ "\n    " + ClientSource.shortRecord("Output", signature.outputs()));
	}

	private int width(int column) {
		return this.table.stream().mapToInt(line -> line.get(column).length()).max().orElseThrow();
	}

}
