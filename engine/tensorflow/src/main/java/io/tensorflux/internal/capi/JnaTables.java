package io.tensorflux.internal.capi;

import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

import com.sun.jna.Callback;
import com.sun.jna.CallbackReference;
import com.sun.jna.CallbackThreadInitializer;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import org.apache.commons.lang3.reflect.FieldUtils;

/**
 * Takes our callbacks out of JNA's tables, which would keep our class loader for good.
 * JNA has no public way to do that. Such a callback lives as long as the class loader, so
 * native code must not call it once all contexts are closed.
 */
final class JnaTables {

	private static final System.Logger LOG = System.getLogger(JnaTables.class.getName());

	/** JNA frees a callback that Java no longer refers to. */
	private static final List<Object> KEPT = new CopyOnWriteArrayList<>();

	private JnaTables() {
	}

	/** Returns a C function that runs the callback. */
	static Pointer expose(Callback callback, CallbackThreadInitializer threads) {
		Native.setCallbackThreadInitializer(callback, threads);
		Pointer address = CallbackReference.getFunctionPointer(callback);
		KEPT.add(callback);
		KEPT.addAll(remove(CallbackReference.class, "callbackMap", callback));
		remove(Native.class, "typeOptions", callback.getClass());
		List.of(callback.getClass().getInterfaces()).forEach(type -> remove(Native.class, "typeOptions", type));
		return address;
	}

	private static List<Object> remove(Class<?> owner, String name, Object key) {
		try {
			Map<?, ?> table = (Map<?, ?>) FieldUtils.readStaticField(owner, name, true);
			synchronized (table) {
				return Stream.<Object>ofNullable(table.remove(key)).toList();
			}
		}
		catch (IllegalAccessException | RuntimeException otherVersion) {
			LOG.log(Level.DEBUG, "JNA will keep the class loader of Tensorflux", otherVersion);
			return List.of();
		}
	}

}
