package io.tensorflux.slices;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webflux.test.autoconfigure.WebFluxTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.reactive.server.WebTestClient;

@WebFluxTest(properties = { SliceApplication.USED, SliceApplication.UNUSED, "spring.test.webtestclient.timeout=60s" })
@Import(SliceFakes.class)
class WebFluxSliceTests {

	@Test
	void aControllerReachesTheFakeAndNoOtherModelIsLoaded(@Autowired WebTestClient web) {
		web.get().uri("/client?x=21").exchange().expectBody(String.class).isEqualTo("got 42.0");
		web.get().uri("/model?name=x").exchange().expectBody(String.class).isEqualTo("got 8.0");
		web.get().uri("/model?name=typo").exchange().expectStatus().isBadRequest();
	}

}
