package dev.variate;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.net.spi.InetAddressResolver;
import java.net.spi.InetAddressResolverProvider;
import java.util.Collections;
import java.util.Locale;
import java.util.stream.Stream;
import javax.naming.NamingException;
import javax.naming.directory.InitialDirContext;

/** Sends lookups of {@code *.test} to a mock DNS server. The JVM's address cache still applies. */
public final class MockResolverProvider extends InetAddressResolverProvider {
  static volatile String dnsAddress;

  @Override
  public String name() {
    return "mock";
  }

  @Override
  public InetAddressResolver get(Configuration configuration) {
    var builtin = configuration.builtinResolver();
    return new InetAddressResolver() {
      @Override
      public Stream<InetAddress> lookupByName(String host, LookupPolicy policy)
          throws UnknownHostException {
        return host.toLowerCase(Locale.ROOT).endsWith(".test")
            ? queryMockServer(host)
            : builtin.lookupByName(host, policy);
      }

      @Override
      public String lookupByAddress(byte[] address) throws UnknownHostException {
        throw new UnknownHostException("the tests make no reverse lookups");
      }
    };
  }

  private static Stream<InetAddress> queryMockServer(String host) throws UnknownHostException {
    try {
      var url = "dns://%s/%s".formatted(dnsAddress, host);
      var records = new InitialDirContext().getAttributes(url, new String[] {"A"}).get("A");
      return Collections.list(records.getAll()).stream()
          .map(address -> InetAddress.ofLiteral((String) address));
    } catch (NamingException cause) {
      throw new UnknownHostException(cause.toString());
    }
  }
}
