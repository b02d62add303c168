package io.tensorflux.web;

import java.io.IOException;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.web.HttpRequestHandler;
import org.springframework.web.servlet.handler.AbstractHandlerMapping;
import org.springframework.web.util.ServletRequestPathUtils;

/** Puts the protocol on Spring MVC, behind the application's own routes. */
public final class WebMvcServingMapping extends AbstractHandlerMapping {

	private final ServingProtocol protocol;

	private final HttpRequestHandler handler = this::handle;

	/** Makes a mapping that is asked after annotated controllers and router functions. */
	public WebMvcServingMapping(ServingProtocol protocol) {
		this.protocol = protocol;
		setOrder(1);
	}

	@Override
	protected @Nullable Object getHandlerInternal(HttpServletRequest request) {
		return ServingProtocol.claims(path(request)) ? this.handler : null;
	}

	private void handle(HttpServletRequest request, HttpServletResponse response) throws IOException {
		byte[] body = request.getInputStream().readNBytes(ServingProtocol.MAX_BODY_BYTES + 1);
		ServingProtocol.Reply reply = (body.length > ServingProtocol.MAX_BODY_BYTES) ? ServingProtocol.tooLarge()
				: this.protocol.handle(request.getMethod(), path(request), body);
		response.setStatus(reply.status);
		response.setContentType(MediaType.APPLICATION_JSON_VALUE);
		response.setContentLength(reply.json.length);
		response.getOutputStream().write(reply.json);
	}

	private static String path(HttpServletRequest request) {
		return ServletRequestPathUtils.parse(request).pathWithinApplication().value();
	}

}
