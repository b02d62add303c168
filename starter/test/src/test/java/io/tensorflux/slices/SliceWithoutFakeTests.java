package io.tensorflux.slices;

import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.webmvc.test.autoconfigure.WebMvcTest;
import org.springframework.context.ApplicationContext;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

import io.tensorflux.TfContext;
import io.tensorflux.TfModel;

import static org.assertj.core.api.Assertions.assertThat;

@WebMvcTest(properties = SliceApplication.UNUSED)
class SliceWithoutFakeTests {

	@MockitoBean
	SliceApplication.DoublerClient client;

	@MockitoBean(name = "doubler")
	TfModel model;

	@Test
	void itStartsNothingOfTensorflux(@Autowired ApplicationContext beans) {
		assertThat(beans.getBeanNamesForType(TfContext.class)).isEmpty();
	}

}
