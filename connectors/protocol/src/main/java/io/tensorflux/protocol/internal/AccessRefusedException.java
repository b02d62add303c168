package io.tensorflux.protocol.internal;

import java.util.Locale;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.protocol.spi.AccessRule;
import io.tensorflux.serving.ModelAuthorizationContext;

/**
 * The application's rule has refused a caller. If there is a cause, it is the exception
 * that has the web filters ask for credentials.
 */
public final class AccessRefusedException extends TfException {

	private static final long serialVersionUID = 1L;

	AccessRefusedException(ModelAuthorizationContext wanted, AccessRule.Caller caller) {
		super(caller.isAuthenticated() ? StatusCode.PERMISSION_DENIED : StatusCode.UNAUTHENTICATED,
				"The caller may not %s the model '%s'.".formatted(wanted.action().name().toLowerCase(Locale.ROOT),
						ErrorText.shorten(wanted.model())),
				caller.isAuthenticated() ? "" : "Send credentials.",
				caller.isAuthenticated() ? null : caller.challenge());
	}

}
