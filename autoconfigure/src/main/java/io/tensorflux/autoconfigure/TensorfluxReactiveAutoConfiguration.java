package io.tensorflux.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Import;

import io.tensorflux.reactive.TfClient;

/** Configures the typed clients. */
@AutoConfiguration
@ConditionalOnClass(TfClient.class)
@Import(ClientBeans.class)
public final class TensorfluxReactiveAutoConfiguration {

}
