package io.tensorflux.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

import org.junit.jupiter.api.extension.ExtendWith;

import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.test.autoconfigure.OverrideAutoConfiguration;
import org.springframework.test.context.BootstrapWith;
import org.springframework.test.context.junit.jupiter.SpringExtension;

import io.tensorflux.autoconfigure.TensorfluxAutoConfiguration;
import io.tensorflux.autoconfigure.TensorfluxReactiveAutoConfiguration;

/**
 * Starts only what TensorFlow code needs: the context, the models, {@code @TfClient}s,
 * and components that have {@code @TfFunction} methods. Add other beans with
 * {@code @Import}. For web routes or Actuator, use {@code @SpringBootTest}.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
@BootstrapWith(TfTestBootstrapper.class)
@ExtendWith(SpringExtension.class)
@OverrideAutoConfiguration(enabled = false)
@ImportAutoConfiguration({ TensorfluxAutoConfiguration.class, TensorfluxReactiveAutoConfiguration.class,
		FakeModelAutoConfiguration.class })
public @interface TfTest {

	/** Properties in the form {@code key=value}. */
	String[] properties() default {};

}
