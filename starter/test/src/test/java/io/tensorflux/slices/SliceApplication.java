package io.tensorflux.slices;

import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfModel;
import io.tensorflux.reactive.TfClient;

/** An application whose models are all absent, and whose controller needs only one. */
@SpringBootApplication
class SliceApplication {

	static final String USED = "tensorflux.models.doubler.batching.independent-rows=false";

	static final String UNUSED = "tensorflux.models.other.location=absent";

	@TfClient("doubler")
	interface DoublerClient {

		float twice(float x);

	}

	@TfClient("other")
	interface Other {

		float of(float x);

	}

	@RestController
	static class Numbers {

		private final DoublerClient client;

		private final TfModel model;

		Numbers(DoublerClient client, @Qualifier("doubler") TfModel model) {
			this.client = client;
			this.model = model;
		}

		@GetMapping("/client")
		Mono<String> client(@RequestParam("x") float x) {
			return Mono.fromSupplier(() -> "got " + this.client.twice(x)).subscribeOn(Schedulers.boundedElastic());
		}

		@GetMapping("/model")
		String model(@RequestParam("name") String name) {
			return "got "
					+ this.model.function().call(Tensors.of(name, Tensor.of(new float[] { 4 }))).single().toFloat();
		}

	}

}
