package io.tensorflux.internal.capi;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Function;

import com.sun.jna.CallbackProxy;
import com.sun.jna.CallbackReference;
import com.sun.jna.Pointer;

/**
 * Makes function pointers for libraries that never give them back.
 * <p>
 * Such a pointer must stay valid after a servlet container has undeployed our classes,
 * and must not keep those alive. So what JNA holds is made only of the JDK's and JNA's
 * types. It reaches our code through a weak reference, and does nothing once that is
 * gone.
 */
public final class LastingCallbacks {

	/** These live as long as our class loader does. */
	private static final List<InvocationHandler> TARGETS = new CopyOnWriteArrayList<>();

	private LastingCallbacks() {
	}

	/** Returns a C function with those parameters and no result. */
	public static Pointer of(Consumer<Object[]> body, Class<?>... parameters) {
		return of(void.class, arguments -> {
			body.accept(arguments);
			return 0;
		}, parameters);
	}

	/** Returns a C function with a result, which is zero once our classes are gone. */
	static Pointer of(Class<?> result, Function<Object[], Object> body, Class<?>... parameters) {
		InvocationHandler target = (proxy, method, arguments) -> switch (method.getName()) {
			case "callback" -> body.apply((Object[]) arguments[0]);
			case "getParameterTypes" -> parameters.clone();
			case "getReturnType" -> result;
			default -> method.invoke(body, arguments);
		};
		TARGETS.add(target);
		// JNA keeps a CallbackProxy for good, unlike other callbacks.
		return CallbackReference
			.getFunctionPointer((CallbackProxy) Proxy.newProxyInstance(CallbackProxy.class.getClassLoader(),
					new Class<?>[] { CallbackProxy.class }, weakly(target)));
	}

	private static InvocationHandler weakly(InvocationHandler target) {
		Thread thread = Thread.currentThread();
		ClassLoader applications = thread.getContextClassLoader();
		try {
			MethodHandles.Lookup lookup = MethodHandles.publicLookup();
			MethodType type = MethodType.methodType(Object.class, Object.class, Method.class, Object[].class);
			MethodHandle current = lookup.findVirtual(Reference.class, "get", MethodType.methodType(Object.class))
				.bindTo(new WeakReference<>(target))
				.asType(MethodType.methodType(InvocationHandler.class));
			MethodHandle call = MethodHandles
				.collectArguments(lookup.findVirtual(InvocationHandler.class, "invoke", type), 0, current);
			// JDK 17 defines the instance's class in the thread's class loader.
			thread.setContextClassLoader(CallbackProxy.class.getClassLoader());
			return MethodHandleProxies.asInterfaceInstance(InvocationHandler.class,
					MethodHandles.catchException(call, NullPointerException.class,
							MethodHandles.empty(MethodType.methodType(Object.class, NullPointerException.class))));
		}
		catch (ReflectiveOperationException impossible) {
			throw new IllegalStateException(impossible);
		}
		finally {
			thread.setContextClassLoader(applications);
		}
	}

}
