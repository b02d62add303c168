package io.tensorflux.slices;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.web.servlet.assertj.MockMvcTester;

import static org.assertj.core.api.Assertions.assertThat;

@WebMvcTest(properties = { SliceApplication.USED, SliceApplication.UNUSED })
@Import(SliceFakes.class)
class WebMvcSliceTests {

	@Test
	void aControllerReachesTheFakeAndNoOtherModelIsLoaded(@Autowired MockMvcTester mvc) {
		assertThat(mvc.get().uri("/client?x=21")).hasBodyTextEqualTo("got 42.0");
		assertThat(mvc.get().uri("/model?name=x")).hasBodyTextEqualTo("got 8.0");
		assertThat(mvc.get().uri("/model?name=typo")).hasStatus(400);
	}

}
