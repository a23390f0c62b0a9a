// Input for the compiler: a few lines that instantiate much of the standard library.
#include <map>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

#include <algorithm>

template <typename Key> std::string summarise(std::vector<Key> keys)
{
    std::unordered_map<Key, std::vector<std::string>> groups;
    std::ostringstream text;

    std::stable_sort(keys.begin(), keys.end());
    for (const Key &key : keys)
        groups[key].push_back(text.str());
    for (const auto &[key, names] : std::map(groups.begin(), groups.end()))
        text << key << names.size();
    return text.str();
}

template std::string summarise(std::vector<double>);
template std::string summarise(std::vector<std::string>);
