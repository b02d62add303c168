package io.tensorflux.autoconfigure;

import java.util.function.Function;

import io.micrometer.observation.ObservationView;
import io.micrometer.tracing.Span;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.handler.TracingObservationHandler.TracingContext;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.ClassUtils;
import org.springframework.util.function.SingletonSupplier;

import io.tensorflux.TfContext;
import io.tensorflux.monitoring.RequestLogSink;
import io.tensorflux.monitoring.spi.Monitoring;

/**
 * Turns on rollouts, drift and the request log where the properties ask for them. The
 * application's beans are looked up at their first use, since they may depend on models.
 */
@Configuration(proxyBeanMethods = false)
class MonitoringConfiguration {

	@Bean
	@ConditionalOnMissingBean
	Monitoring tfMonitoring(TfContext context, TensorfluxProperties properties, ModelEvents events,
			ListableBeanFactory beans) {
		Monitoring monitoring = Monitoring.of(context);
		properties.models().forEach((name, model) -> {
			if (model.rollout().strategy() == MonitoringProperties.Strategy.SHADOW) {
				monitoring.enableRollout(name, model.rollout().toOptions(),
						properties.storage().cacheFolder().resolve(".rollouts"), events::publish);
			}
			if (model.drift().enabled()) {
				monitoring.enableDrift(name, model.drift().toOptions());
			}
			if (model.requestLog().enabled()) {
				monitoring.enableRequestLog(name, model.requestLog().toOptions(), sink(beans),
						ClassUtils.isPresent("io.micrometer.tracing.Tracer", getClass().getClassLoader())
								? Traces.of(beans) : observation -> null);
			}
		});
		return monitoring;
	}

	private static @Nullable RequestLogSink sink(ListableBeanFactory beans) {
		if (beans.getBeanNamesForType(RequestLogSink.class, true, false).length == 0) {
			return null;
		}
		SingletonSupplier<RequestLogSink> bean = SingletonSupplier.of(() -> beans.getBean(RequestLogSink.class));
		return call -> bean.obtain().write(call);
	}

	/** This is a type of its own, so that Micrometer Tracing stays optional. */
	private interface Traces {

		static Function<@Nullable Object, @Nullable String> of(BeanFactory beans) {
			SingletonSupplier<Tracer> tracer = SingletonSupplier
				.of(() -> beans.getBeanProvider(Tracer.class).getIfUnique(() -> Tracer.NOOP));
			return observation -> {
				TracingContext traced = (observation instanceof ObservationView view)
						? view.getContextView().get(TracingContext.class) : null;
				Span span = (traced != null) ? traced.getSpan() : tracer.obtain().currentSpan();
				return (span == null || span.context().traceId().isEmpty()) ? null : span.context().traceId();
			};
		}

	}

}
