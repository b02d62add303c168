package io.tensorflux.internal.trace;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.capi.Handle;
import io.tensorflux.internal.capi.NativeSession;

/**
 * The value of a model's variable or large constant. A trace receives the value itself,
 * and so cannot change it.
 *
 * @param model the session of the model
 * @param definition a placeholder with its name, type and shape
 * @param handle the value
 * @param asset the model's file, if the value is the path of one
 * @param budget what the model's weights share
 */
public record ModelWeight(NativeSession model, NodeDef definition, Handle handle, Optional<Path> asset,
		RewriteBudget budget) implements ModelPart {

	public DataType type() {
		return this.definition.getAttrOrThrow("dtype").getType();
	}

	@Override
	public List<Handle> contents() {
		return List.of(this.handle.share());
	}

	@Override
	public String toString() {
		return "weight '" + this.definition.getName() + "'";
	}

}
