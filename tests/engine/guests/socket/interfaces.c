/* Netlink and the ioctls agree on the loopback, which is all that the virtual machine has. */
#include <ifaddrs.h>
#include <net/if.h>
#include <net/if_arp.h>

#include "channels.h"

int main(void)
{
    struct ifreq request = {.ifr_name = "lo"}, listed[64];
    struct ifconf list = {sizeof listed, .ifc_req = listed};
    int fd = socket(AF_INET, SOCK_DGRAM, 0), addresses = 0;
    struct ifaddrs *interfaces;

    EXPECT(getifaddrs(&interfaces) == 0);
    for (struct ifaddrs *entry = interfaces; entry; entry = entry->ifa_next) {
        EXPECT((entry->ifa_flags & IFF_LOOPBACK) || !under_steady());
        if (strcmp(entry->ifa_name, "lo") == 0 && entry->ifa_addr->sa_family == AF_INET)
            addresses +=
                ((struct sockaddr_in *)entry->ifa_addr)->sin_addr.s_addr == htonl(INADDR_LOOPBACK);
    }
    freeifaddrs(interfaces);
    EXPECT(addresses == 1 && if_nametoindex("lo") == 1 && if_nametoindex("absent0") == 0);
    EXPECT(ioctl(fd, SIOCGIFCONF, &list) == 0 && strcmp(listed[0].ifr_name, "lo") == 0);
    EXPECT(list.ifc_len == sizeof *listed || !under_steady());
    EXPECT(ioctl(fd, SIOCGIFHWADDR, &request) == 0);
    EXPECT(request.ifr_hwaddr.sa_family == ARPHRD_LOOPBACK);
    return 0;
}
