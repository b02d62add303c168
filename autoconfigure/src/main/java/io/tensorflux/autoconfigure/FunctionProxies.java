package io.tensorflux.autoconfigure;

import java.lang.reflect.Method;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;

import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

import org.springframework.aop.framework.autoproxy.AbstractBeanFactoryAwareAdvisingPostProcessor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.context.annotation.Role;
import org.springframework.core.annotation.AnnotatedElementUtils;

import io.tensorflux.TfFunction;
import io.tensorflux.TraceException;

/**
 * Proxies beans with {@link TfFunction} methods, so that a call with eager operands runs
 * the compiled trace.
 */
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
final class FunctionProxies extends AbstractBeanFactoryAwareAdvisingPostProcessor {

	private static final long serialVersionUID = 1L;

	private final transient FunctionBeans functions;

	private final transient Map<Method, FunctionBeans.Found> methods = new ConcurrentHashMap<>();

	FunctionProxies(FunctionBeans functions) {
		this.functions = functions;
		this.advisor = new DefaultPointcutAdvisor(new AnnotationMatchingPointcut(null, TfFunction.class, true),
				(MethodInterceptor) this::intercept);
		setProxyTargetClass(true);
	}

	@Override
	public boolean postProcessAfterInstantiation(Object bean, String name) {
		this.functions.constructed(name, bean);
		if (isEligible(bean.getClass())) {
			FunctionBeans.annotatedMethods(bean.getClass()).forEach(this.functions::find);
		}
		return true;
	}

	private @Nullable Object intercept(MethodInvocation invocation) {
		Method method = AopUtils.getMostSpecificMethod(invocation.getMethod(),
				Objects.requireNonNull(invocation.getThis()).getClass());
		FunctionBeans.Found found = this.methods.computeIfAbsent(method, key -> this.functions.find(key,
				Objects.requireNonNull(AnnotatedElementUtils.findMergedAnnotation(key, TfFunction.class))));
		return found.method().intercept(found.function().get(), invocation.getArguments(), () -> proceed(invocation));
	}

	private static @Nullable Object proceed(MethodInvocation invocation) {
		try {
			return invocation.proceed();
		}
		catch (RuntimeException | Error unchecked) {
			throw unchecked;
		}
		catch (Throwable checked) {
			throw new TraceException(invocation.getMethod() + " threw " + checked + ".", "", checked);
		}
	}

}
