#include "engine/net/interfaces.h"

#include <errno.h>
#include <net/if_arp.h>
#include <string.h>
#include <sys/ioctl.h>

#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/net/host.h"

enum {
    LISTED_LIMIT = 256
};

static long answer_address(struct ifreq *answer, uint32_t host_order)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(host_order)}};

    memcpy(&answer->ifr_addr, &address, sizeof address);
    return 0;
}

static long list_interfaces(guest_addr argument)
{
    struct ifreq entries[LISTED_LIMIT];
    struct ifconf asked, found = {sizeof *entries, .ifc_req = entries};

    if (!guest_read(argument, &asked, sizeof asked))
        return -EFAULT;
    memset(entries, 0, sizeof entries);
    strcpy(entries[0].ifr_name, LOOPBACK_NAME);
    answer_address(&entries[0], INADDR_LOOPBACK);
    if (settings->host_network) {
        found.ifc_len = sizeof entries;
        long error = host_interface_ioctl(SIOCGIFCONF, &found);
        if (error)
            return error;
    }
    if (asked.ifc_req) {
        found.ifc_len = MIN(found.ifc_len, MAX(asked.ifc_len, 0));
        found.ifc_len -= found.ifc_len % sizeof *entries;
        if (!guest_write((guest_addr)asked.ifc_req, entries, found.ifc_len))
            return -EFAULT;
    }
    return channel_put_int(argument, found.ifc_len);
}

static long describe_loopback(uint32_t request, struct ifreq *answer)
{
    if (request == SIOCGIFNAME) {
        strcpy(answer->ifr_name, LOOPBACK_NAME);
        return answer->ifr_ifindex == LOOPBACK_INDEX ? 0 : -ENODEV;
    }
    if (strncmp(answer->ifr_name, LOOPBACK_NAME, IFNAMSIZ) != 0)
        return -ENODEV;
    memset(&answer->ifr_ifru, 0, sizeof answer->ifr_ifru);
    switch (request) {
    case SIOCGIFADDR:
    case SIOCGIFDSTADDR:
        return answer_address(answer, INADDR_LOOPBACK);
    case SIOCGIFBRDADDR:
        return answer_address(answer, INADDR_ANY);
    case SIOCGIFNETMASK:
        return answer_address(answer, IN_CLASSA_NET);
    case SIOCGIFFLAGS:
        answer->ifr_flags = LOOPBACK_FLAGS;
        break;
    case SIOCGIFMTU:
        answer->ifr_mtu = MODEL_LOOPBACK_MTU;
        break;
    case SIOCGIFINDEX:
        answer->ifr_ifindex = LOOPBACK_INDEX;
        break;
    case SIOCGIFTXQLEN:
        answer->ifr_qlen = LOOPBACK_QUEUE_LENGTH;
        break;
    case SIOCGIFHWADDR:
        answer->ifr_hwaddr.sa_family = ARPHRD_LOOPBACK;
        break;
    }
    return 0;
}

static bool is_query(uint32_t request)
{
    static const uint32_t queries[] = {
        SIOCGIFNAME, SIOCGIFADDR,  SIOCGIFDSTADDR, SIOCGIFBRDADDR, SIOCGIFNETMASK, SIOCGIFFLAGS,
        SIOCGIFMTU,  SIOCGIFINDEX, SIOCGIFTXQLEN,  SIOCGIFHWADDR,  SIOCGIFMETRIC,  SIOCGIFMAP,
    };

    for (size_t i = 0; i < COUNT_OF(queries); i++)
        if (queries[i] == request)
            return true;
    return false;
}

long interfaces_ioctl(uint32_t request, guest_addr argument)
{
    struct ifreq answer;

    if (request == SIOCGIFCONF)
        return list_interfaces(argument);
    if (request == SIOCGIFPFLAGS) /* which no kernel has answered */
        return -EINVAL;
    if (!is_query(request)) {
        if (_IOC_TYPE(request) == _IOC_TYPE(SIOCGIFCONF))
            caveat(CAVEAT_UNMODELLED_IOCTL, "the program used ioctl %#x, which failed with ENOTTY",
                   request);
        return -ENOTTY;
    }
    if (!guest_read(argument, &answer, sizeof answer))
        return -EFAULT;

    long error = settings->host_network ? host_interface_ioctl(request, &answer)
                                        : describe_loopback(request, &answer);
    return error ? error : guest_copy_out(argument, &answer, sizeof answer);
}
