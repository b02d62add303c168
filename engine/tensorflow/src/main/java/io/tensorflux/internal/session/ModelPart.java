package io.tensorflux.internal.session;

import java.util.Collection;
import java.util.List;

import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;

/**
 * A weight or a table of a loaded model. All traces share it, and it is freed with the
 * model, so its handle may be used only while the model's session is held.
 */
public interface ModelPart extends TraceResource {

	NativeSession model();

	@Override
	default NativeRuntime runtime() {
		return model().runtime();
	}

	/** Returns the sessions of the models that those resources belong to. */
	static List<NativeSession> models(Collection<TraceResource> resources) {
		return resources.stream()
			.filter(ModelPart.class::isInstance)
			.map(part -> ((ModelPart) part).model())
			.distinct()
			.toList();
	}

}
