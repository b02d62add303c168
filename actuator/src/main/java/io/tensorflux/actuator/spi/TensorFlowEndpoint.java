package io.tensorflux.actuator.spi;

import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.web.annotation.WebEndpoint;

/** The bean type by which Spring Boot knows {@code /actuator/tensorflow}. */
@WebEndpoint(id = "tensorflow", defaultAccess = Access.READ_ONLY)
public interface TensorFlowEndpoint {

}
