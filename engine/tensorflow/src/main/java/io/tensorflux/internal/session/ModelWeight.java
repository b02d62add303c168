package io.tensorflux.internal.session;

import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.optimize.RewriteBudget;
import io.tensorflux.internal.optimize.StoredWeight;
import io.tensorflux.spi.Lease;

/**
 * The value of a model's variable or large constant. A trace receives the value itself,
 * and so cannot change it.
 *
 * @param definition a placeholder with its name, type and shape
 * @param asset the model's file, if the value is the path of one
 * @param budget what the model's weights share
 */
public record ModelWeight(NativeSession model, NodeDef definition, EagerHandle handle, Optional<Path> asset,
		RewriteBudget budget) implements ModelPart, StoredWeight {

	@Override
	public DataType type() {
		return this.definition.getAttrOrThrow("dtype").getType();
	}

	@Override
	public Tensor read() {
		return this.handle.read();
	}

	@Override
	public void writeTo(WritableByteChannel file) throws IOException {
		this.handle.writeTo(file);
	}

	@Override
	public Lease<StoredWeight> apply(String op, Map<String, AttrValue> attributes, List<Tensor> further) {
		List<?> inputs = Stream.concat(Stream.of(this.handle), further.stream()).toList();
		EagerHandle result = EagerCall.once(runtime(), op, "", attributes, inputs, 1).get(0);
		NodeDef described = GraphBody.placeholder(this.definition.getName(), type(), result.shape());
		return new Lease<>(new ModelWeight(this.model, described, result, Optional.empty(), this.budget),
				result::close);
	}

	@Override
	public List<EagerHandle> contents() {
		return List.of(this.handle.share());
	}

	@Override
	public String toString() {
		return "weight '" + this.definition.getName() + "'";
	}

}
